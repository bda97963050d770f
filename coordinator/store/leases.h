/* Leases. A job has at most one live lease; a report under any other token changes nothing. Each function is safe to
 * repeat, and to call from several coordinators at once. Each adds "held" to its calls' replies. */
#ifndef COORDINATOR_STORE_LEASES_H
#define COORDINATOR_STORE_LEASES_H

#include "coordinator/store/call.h"

/* Keeps the trials and the progress. */
bool leases_report(struct store *store, const GPtrArray *reports, struct shoal_error *error);

/* Ends the jobs, and keeps their trials and results. "held" is true for a repeat too. */
bool leases_finish(struct store *store, const struct terms *terms, const GPtrArray *finishes,
                   struct shoal_error *error);

#endif
