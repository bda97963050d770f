/* Reads problem lists: driver commands, application logs and keys. */
#ifndef COORDINATOR_INPUT_PROBLEM_LIST_H
#define COORDINATOR_INPUT_PROBLEM_LIST_H

#include "coordinator/input/listed.h"
#include "coordinator/input/overrides.h"

struct input_options {
    struct overrides overrides;
    enum shoal_type verb; /* for lines that have none */
    bool skip_bad, all_targets;
};

/* The distinct problems, as struct listed_problem, in first-seen order. Broken lines and one summary go to the log. It
 * fails if there is no problem at all; and without `skip_bad`, at a broken line or a file with no problem. */
GPtrArray *problem_list_read(char *const *paths, const struct input_options *options,
                             const struct shoal_description *const *descriptions, struct shoal_error *error);

#endif
