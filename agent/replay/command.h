/* The command line of shoal-agent replay. */
#ifndef AGENT_REPLAY_COMMAND_H
#define AGENT_REPLAY_COMMAND_H

#include "core/flags.h"

/* `argv[0]` is "replay". Fills the error unless it is done. */
enum exit_status replay_command(int argc, char **argv, struct shoal_error *error);

#endif
