/* Turns a problem list into a campaign's jobs. */
#ifndef COORDINATOR_STORE_ENQUEUE_H
#define COORDINATOR_STORE_ENQUEUE_H

#include "coordinator/input/problem_list.h"
#include "coordinator/store/store.h"

/* One job for each problem and each of `targets` that it is for. `targets` is an array of names that the campaign has
 * pins for, and `problems` are of struct listed_problem. Call it within a transaction. */
bool enqueue(struct store *store, const char *campaign, const cJSON *targets, const GPtrArray *problems,
             struct shoal_error *error);

/* Stores them, with no job. */
bool enqueue_problems(struct store *store, const GPtrArray *problems, struct shoal_error *error);

#endif
