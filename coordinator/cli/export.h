/* Writes results as files, one for each target and format. */
#ifndef COORDINATOR_CLI_EXPORT_H
#define COORDINATOR_CLI_EXPORT_H

#include "core/json.h"

/* In both, `formats` ends with NULL, or is NULL for the default. */
bool export_check_formats(char *const *formats, struct shoal_error *error);

/* `results` are `results_list`'s. Gives [{path, target, format, entries, bytes}]. */
cJSON *export_write(const cJSON *results, const char *folder, char *const *formats, struct shoal_error *error);

/* A line for each of those files. */
void export_print(const cJSON *files);

#endif
