/* Writes a source as files, one for each target and format, and of trials one for each solver too. */
#ifndef COORDINATOR_CLI_EXPORT_H
#define COORDINATOR_CLI_EXPORT_H

#include "coordinator/cli/commands.h"

/* `formats` ends with NULL, or is NULL for the default. */
bool export_check_formats(char *const *formats, struct shoal_error *error);

/* As the options say. Gives the files, as file_output.h has them. A file that would be empty is not written. */
cJSON *export_write(const struct invocation *invocation, const char *name, struct shoal_error *error);

#endif
