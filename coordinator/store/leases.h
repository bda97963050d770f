/* Leases. A job has at most one live lease; a report under any other token changes nothing. Each function is safe to
 * repeat, and to call from several coordinators at once. Requests are given as their text. */
#ifndef COORDINATOR_STORE_LEASES_H
#define COORDINATOR_STORE_LEASES_H

#include "coordinator/store/agents.h"

/* Leases the agent the costliest queued job of the most urgent campaign that it matches, or renews the one that it
 * holds. Never blocks on other claims. `campaign` is an id that limits the choice, or NULL. Gives a claim's "idle" and
 * "job". */
cJSON *leases_claim(struct store *store, const struct terms *terms, const char *agent, const char *campaign,
                    struct shoal_error *error);

/* Renews the lease and keeps the trials. Gives "held". */
cJSON *leases_report(struct store *store, const struct terms *terms, const char *report, struct shoal_error *error);

/* Ends the job and keeps its results. Gives "held", which is true for a repeat too. */
cJSON *leases_finish(struct store *store, const char *finish, struct shoal_error *error);

/* Requeues the jobs whose leases ran out, or fails them the third time. Gives each one's "key", "agent" and "state". */
cJSON *leases_expire(struct store *store, struct shoal_error *error);

#endif
