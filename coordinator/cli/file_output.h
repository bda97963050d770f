/* Writes files, and says what they hold and what they could not. `files` is an array that gets an item for each:
 * {path, target, format, entries, bytes}, and for a perfdb's file "left_out" and "collisions". */
#ifndef COORDINATOR_CLI_FILE_OUTPUT_H
#define COORDINATOR_CLI_FILE_OUTPUT_H

#include "core/json.h"
#include "perfdb/file_name.h"
#include "perfdb/view.h"

/* Gives the new item, with its path and bytes. The file appears whole or not at all. */
cJSON *file_output_bytes(const char *path, GBytes *bytes, cJSON *files, struct shoal_error *error);

/* Logs what the view leaves out, and each of its collisions. */
void file_output_explain(const struct view *view, const char *path);

bool file_output_view(const struct view *view, const struct file_name *name, const char *path, cJSON *files,
                      struct shoal_error *error);

/* As JSON, or a line for each. */
void file_output_print(const cJSON *files, bool json);

#endif
