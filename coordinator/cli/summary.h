/* Results for people to read. */
#ifndef COORDINATOR_CLI_SUMMARY_H
#define COORDINATOR_CLI_SUMMARY_H

#include "coordinator/store/store.h"

/* For each target, a table of `results_list`'s rows and the network's total: the sum over the best solvers, weighted by
 * how often each problem occurs. In the total, and with `best_only` in every row, a problem's default time is that of
 * the solver whose default is fastest. It warns of disturbed results. */
void summary_print_results(const cJSON *results, bool best_only);

/* A campaign's jobs that ended without a result, if there are any. */
bool summary_print_unsolved(struct store *store, const cJSON *status, struct shoal_error *error);

/* The commonest causes of a campaign's failed trials, each with an example. */
bool summary_print_failures(struct store *store, const cJSON *status, struct shoal_error *error);

#endif
