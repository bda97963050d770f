/* What tuning has gained: each problem's best time beside its default's. A source is as sources_find gives it. */
#ifndef COORDINATOR_STORE_STANDINGS_H
#define COORDINATOR_STORE_STANDINGS_H

#include "coordinator/store/call.h"
#include "coordinator/store/paging.h"

/* For the jobs that these calls have ended, whose results must have been kept. */
bool standings_keep(struct store *store, const GPtrArray *finishes, struct shoal_error *error);

/* A page of {key, target, solver, occurrences, time_ms, default_ms, speedup, total_ms}, costliest first. */
cJSON *standings_page(struct store *store, const cJSON *source, const struct paging *paging, struct shoal_error *error);

/* {speedup, bins: [{from, to, problems}]}. The first is of the sums by occurrences, or null. */
cJSON *standings_gain(struct store *store, const cJSON *source, struct shoal_error *error);

#endif
