#ifndef COORDINATOR_CLI_EXPORT_TRIALS_H
#define COORDINATOR_CLI_EXPORT_TRIALS_H

#include "coordinator/cli/commands.h"

/* Writes a recorded space for each target and solver. `files` is as in file_output.h, and its items get a "solver". */
bool export_trials(const struct invocation *invocation, const char *source, cJSON *files, struct shoal_error *error);

#endif
