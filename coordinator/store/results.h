/* What a campaign holds, with its provenance. Each function fails when there is no such source. */
#ifndef COORDINATOR_STORE_RESULTS_H
#define COORDINATOR_STORE_RESULTS_H

#include "coordinator/store/paging.h"

/* As `shoal results --json` gives them: by target, then in the list's order, then fastest first. `target` may be NULL.
 */
cJSON *results_list(struct store *store, const char *source, const char *target, struct shoal_error *error);

/* All that is known of one problem, as `shoal show --json` gives it. Fails when the source lacks the problem. */
cJSON *results_show(struct store *store, const char *source, const char *key, struct shoal_error *error);

/* A page of one job's, numbered in their order. `campaign` is as sources_find gives it. Fails if it has no such job. */
cJSON *results_trials(struct store *store, const cJSON *campaign, const char *key, const char *target,
                      const struct paging *paging, struct shoal_error *error);

#endif
