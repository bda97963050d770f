/* The lines of a file or of standard input ("-"), plain or compressed. */
#ifndef COORDINATOR_INPUT_LINES_H
#define COORDINATOR_INPUT_LINES_H

#include "core/input.h"

struct lines;

/* `path` must outlast it. */
struct lines *lines_open(const char *path, struct shoal_error *error);
void lines_close(struct lines *lines);

/* `*line` has no colour codes, lasts until the next call, and is NULL at the end. A carriage return ends a line too, as
 * progress bars in logs need, but only line feeds are counted in its number. */
bool lines_next(struct lines *lines, const char **line, long *number, struct shoal_error *error);

#endif
