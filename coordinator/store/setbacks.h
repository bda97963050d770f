/* Whose fault is it when a lease ends badly: the job's or the device's?
 *
 * A job fails when a second device fails it too, when no other device could try it, or when it has been the end of
 * three agents (six, where agents often die by chance). A device is quarantined when it can measure nothing, or fails
 * three jobs in a row that no other device fails. After a rest it gets one job, and a result ends the quarantine. */
#ifndef COORDINATOR_STORE_SETBACKS_H
#define COORDINATOR_STORE_SETBACKS_H

#include "coordinator/store/call.h"

/* The calls' jobs have just ended. Queues again those whose failure may be the device's. A device that is quarantined
 * for it has its call's `quarantine` set. */
bool setbacks_judge(struct store *store, const struct terms *terms, const GPtrArray *finishes,
                    struct shoal_error *error);

/* Takes the job back and quarantines the device, if it holds that lease. */
bool setbacks_sick(struct store *store, const struct terms *terms, struct call *sick, struct shoal_error *error);

/* Takes back the strikes for the campaign's failed jobs, or for `all` of its jobs. */
bool setbacks_pardon(struct store *store, const char *campaign, bool all, struct shoal_error *error);

/* Drops the agents that have fallen silent, and takes back their jobs. Gives each job's "key", "agent" and "state". */
cJSON *setbacks_expire(struct store *store, struct shoal_error *error);

#endif
