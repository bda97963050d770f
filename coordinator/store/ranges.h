/* A campaign's ranges. Each has a job for every point of its grid, and an interval around each. */
#ifndef COORDINATOR_STORE_RANGES_H
#define COORDINATOR_STORE_RANGES_H

#include "coordinator/store/call.h"
#include "core/range.h"

/* The jobs of its points must be there. */
bool ranges_add(struct store *store, const char *campaign, const char *target, const struct range *range,
                struct shoal_error *error);

/* For the ranges of these finishes' jobs. One whose jobs have all ended gets more points where its winner changes, in
 * this same transaction, so the campaign never seems to have ended in between. */
bool ranges_refine(struct store *store, const struct terms *terms, const GPtrArray *finishes,
                   struct shoal_error *error);

#endif
