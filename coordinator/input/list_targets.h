/* The targets that a list's problems are for. `problems` are of struct listed_problem. */
#ifndef COORDINATOR_INPUT_LIST_TARGETS_H
#define COORDINATOR_INPUT_LIST_TARGETS_H

#include "coordinator/input/problem_list.h"

/* An array of the targets that its find-dbs name. */
cJSON *list_targets_named(const GPtrArray *problems);

/* Whether some problem is for any target. */
bool list_targets_any(const GPtrArray *problems);

/* Of `rows`, which have a "target" each, deletes those that no problem is for. Fails if none is left, or if they were
 * `asked` for by name. Warns of problems that are for none of the rest. */
bool list_targets_narrow(const GPtrArray *problems, cJSON *rows, bool asked, struct shoal_error *error);

#endif
