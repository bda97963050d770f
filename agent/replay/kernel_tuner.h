/* A Kernel Tuner cache file, of any version, as one problem. */
#ifndef AGENT_REPLAY_KERNEL_TUNER_H
#define AGENT_REPLAY_KERNEL_TUNER_H

#include "agent/replay/recording.h"
#include "agent/replay/scanner.h"

/* The text begins with a brace. */
bool kernel_tuner_read(struct scanner *scanner, struct recording *recording, struct shoal_error *error);

#endif
