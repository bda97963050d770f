/* Stores what agents have found. Every call must be one whose lease was checked in this transaction. */
#ifndef COORDINATOR_STORE_FINDINGS_H
#define COORDINATOR_STORE_FINDINGS_H

#include "coordinator/store/call.h"

/* A trial that passed can fail later, in the final comparison. The failure stands, in whatever order the two arrive. */
bool findings_keep_trials(struct store *store, const GPtrArray *calls, struct shoal_error *error);

/* The new results, the reused ones, and the other solvers' reasons. */
bool findings_keep_results(struct store *store, const GPtrArray *finishes, struct shoal_error *error);

#endif
