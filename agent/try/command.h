/* The command line of shoal-agent try. */
#ifndef AGENT_TRY_COMMAND_H
#define AGENT_TRY_COMMAND_H

#include "core/flags.h"

/* `argv[0]` is "try". Unless it is done, the error says why. */
enum exit_status try_command(int argc, char **argv, struct shoal_error *error);

#endif
