/* Writes a source as files, one for each target and format, and of trials one for each solver too. */
#ifndef COORDINATOR_CLI_EXPORT_H
#define COORDINATOR_CLI_EXPORT_H

#include "coordinator/cli/commands.h"

/* `formats` ends with NULL, or is NULL for the default. */
bool export_check_formats(char *const *formats, struct shoal_error *error);

/* As the options say. `results` are the source's, from `results_list`. Gives [{path, target, format, entries, bytes}],
 * with "solver" for a file of trials. */
cJSON *export_write(const struct invocation *invocation, const char *source, const cJSON *results,
                    struct shoal_error *error);

/* A line for each of those files. */
void export_print(const cJSON *files);

#endif
