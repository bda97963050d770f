/* What each command does. The table that names them is in main.c. */
#ifndef AGENT_CLI_COMMANDS_H
#define AGENT_CLI_COMMANDS_H

#include "agent/cli/options.h"
#include "core/flags.h"

/* Unless it is done, the error says why. Data goes to stdout, which main checks at the end. */
typedef enum exit_status command_action(const struct options *options, struct shoal_error *error);

command_action command_work, command_try, command_replay, command_doctor;

#endif
