/* Gives jobs to devices: of the campaigns that a device matches, the one of highest priority; of equal ones, that with
 * the fewest running jobs on the target, and then that which was served longest ago; of its jobs, the costliest. */
#ifndef COORDINATOR_STORE_CLAIMS_H
#define COORDINATOR_STORE_CLAIMS_H

#include "coordinator/store/call.h"

/* Adds "known", "idle" and any "job" to each reply. A device that holds a lease gets that job again. It passes over the
 * jobs that other coordinators are giving out. */
bool claims_answer(struct store *store, const struct terms *terms, const GPtrArray *calls, struct shoal_error *error);

#endif
