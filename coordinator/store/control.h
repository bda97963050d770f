/* What operators do to a campaign. Each is safe to repeat while the campaign exists, and gives {name} and a count. */
#ifndef COORDINATOR_STORE_CONTROL_H
#define COORDINATOR_STORE_CONTROL_H

#include "coordinator/store/store.h"

/* `control` is "active", "paused" or "cancelled", which is for good. The last two take back the running jobs at once;
 * "jobs" counts the jobs that had not ended. */
cJSON *control_set(struct store *store, const char *name, const char *control, struct shoal_error *error);

/* Queues the failed jobs again; "retried" counts them. */
cJSON *control_retry(struct store *store, const char *name, struct shoal_error *error);

/* Removes the campaign with its "jobs" and trials, and those of its results that no other source holds. Refuses one
 * that measured a result of a release, or is the base of a campaign that has not ended. */
cJSON *control_delete(struct store *store, const char *name, struct shoal_error *error);

#endif
