/* Reads problem lists: driver commands, application logs and keys. */
#ifndef COORDINATOR_INPUT_PROBLEM_LIST_H
#define COORDINATOR_INPUT_PROBLEM_LIST_H

#include "coordinator/input/overrides.h"
#include "core/json.h"
#include "core/problem.h"

struct input_options {
    struct overrides overrides;
    enum shoal_type verb; /* for lines that have none */
    bool skip_bad, all_targets;
    char *const *plugins; /* ends with NULL, or is NULL */
};

struct listed_problem {
    struct problem problem;
    char *key;
    int64_t occurrences;
    GSList *targets; /* if only find-dbs list it, the interned targets in their names. NULL: it is for any */
    bool logged;     /* MIOpen's own log has it */
};

bool problem_is_for(const struct listed_problem *listed, const char *target);

/* The distinct problems, as struct listed_problem, in first-seen order. Broken lines and one summary go to the log. It
 * fails if there is no problem at all, or a broken line and no `skip_bad`. */
GPtrArray *problem_list_read(char *const *paths, const struct input_options *options, struct shoal_error *error);

/* {name: value}, for printing only. */
cJSON *problem_list_dimensions(const struct listed_problem *listed);

/* [{key, operator, dimensions, cost, occurrences}], with "targets" where they are limited. */
cJSON *problem_list_json(const GPtrArray *problems);

#endif
