/* Where campaigns stand. */
#ifndef COORDINATOR_STORE_CAMPAIGNS_H
#define COORDINATOR_STORE_CAMPAIGNS_H

#include "coordinator/store/store.h"

/* As `shoal status NAME --json` gives it. Fails when there is no such campaign. */
cJSON *campaigns_status(struct store *store, const char *name, struct shoal_error *error);

/* The same, but an empty object when there is none. */
cJSON *campaigns_find(struct store *store, const char *name, struct shoal_error *error);

/* The same for all, oldest first. */
cJSON *campaigns_list(struct store *store, struct shoal_error *error);

/* Whether a status says that no job is queued or running. */
bool campaign_has_ended(const cJSON *status);

/* Since one of its jobs or trials last changed, by this host's clock. */
double campaign_idle_s(const cJSON *status);

/* Jobs are running, and it has been idle for five minutes. */
bool campaign_is_stalled(const cJSON *status);

/* Says that there is no such campaign, and is false. */
bool campaigns_fail_absent(const char *name, struct shoal_error *error);

#endif
