/* Writes files, and says what they hold and what they could not. `files` is an array that gets an item for each:
 * {path, target, format, entries, bytes}, and for a perfdb's file "left_out" and "collisions".
 *
 * A command's files appear together or not at all: each lies "aside" until `file_output_end`. */
#ifndef COORDINATOR_CLI_FILE_OUTPUT_H
#define COORDINATOR_CLI_FILE_OUTPUT_H

#include "core/json.h"
#include "perfdb/file_name.h"
#include "perfdb/view.h"

/* Gives the new item, with its path and bytes. */
cJSON *file_output_bytes(const char *path, GBytes *bytes, cJSON *files, struct shoal_error *error);

/* Logs what the view leaves out, and each of its collisions. */
void file_output_explain(const struct view *view, const char *path);

bool file_output_view(const struct view *view, const struct file_name *name, const char *path, cJSON *files,
                      struct shoal_error *error);

/* Keeps the file that the item is to replace under a new name, which becomes its "backup". */
bool file_output_back_up(cJSON *item, struct shoal_error *error);

/* With `written`, puts the files in place, in their order. Without, it removes them, keeps the error and is false. */
bool file_output_end(cJSON *files, bool written, struct shoal_error *error);

/* As JSON, or a line for each. */
void file_output_print(const cJSON *files, bool json);

#endif
