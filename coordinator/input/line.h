/* Decides what a line of a list or a log is. A line that may have been a convolution is never passed over. */
#ifndef COORDINATOR_INPUT_LINE_H
#define COORDINATOR_INPUT_LINE_H

#include "coordinator/input/command_reader.h"

enum line_kind {
    LINE_BLANK, /* or a comment */
    LINE_NOISE,
    LINE_OTHER_OPERATION,
    LINE_COMMAND,
    LINE_KEY,
    LINE_BROKEN,
    LINE_KINDS,
};

/* It points into the words. */
struct line {
    enum line_kind kind;

    struct command command;
    const struct shoal_description *description; /* of a key */
    const char *key;                             /* may go on with a find-db's "=" and entries */
    char *const *spans;                          /* the words after a key, which make it a range */
    int span_count;
};

struct line_context {
    enum shoal_type verb;                                /* for lines that have none; SHOAL_NO_TYPE refuses them */
    const struct shoal_description *const *descriptions; /* ends with NULL */
};

/* Fills the error for a broken line. */
struct line line_classify(char *const *words, int count, const struct line_context *context, struct shoal_error *error);

/* Whether a backslash after these words joins the next line to them. In noise, such as a spinner, it does not. */
bool line_can_continue(char *const *words, int count, const struct line_context *context);

/* How many words of a continuing line are a prompt, a time stamp or a rank, before the command goes on. */
int line_prefix_length(char *const *words, int count);

#endif
