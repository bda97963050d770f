/* What editors, terminals and launchers put into a text. The readers of lists, databases and recordings share it. */
#ifndef CORE_MARKS_H
#define CORE_MARKS_H

#include "shoal_error.h"

#include <stddef.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Fails if the bytes begin as UTF-16 does. `name` is for the error. */
bool marks_refuse_utf16(const char *bytes, size_t size, const char *name, struct shoal_error *error);

/* Takes out colour codes and a terminal's other control sequences, in place. Gives the new length. */
size_t marks_remove_colours(char *text);

/* Whether a word could be the last of a line's prefix: of a prompt, a time stamp, a rank or an assignment. */
bool marks_ends_prefix(const char *word, size_t length);

#endif
