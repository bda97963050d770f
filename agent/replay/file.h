/* A recording from a file of either format, which is told by its content. */
#ifndef AGENT_REPLAY_FILE_H
#define AGENT_REPLAY_FILE_H

#include "agent/replay/recording.h"

/* The recording is finished. */
struct recording *file_read_recording(const char *path, struct shoal_error *error);

#endif
