/* Transactions that move leases. Those of coordinators run side by side. An operator's runs alone, so that what it
 * takes back is not being given out at that moment. Both end with store_end.
 *
 * The server ends either if its client falls silent, since a frozen process must not hold up the fleet. */
#ifndef COORDINATOR_STORE_FLEET_H
#define COORDINATOR_STORE_FLEET_H

#include "coordinator/store/call.h"

/* For the connection of a coordinator, which then gets news of queued jobs. */
extern const char fleet_session[];

bool fleet_begin(struct store *store, const struct terms *terms, struct shoal_error *error);

/* The fleet stands still from here to the transaction's end, so first take any lock that may be long in coming. */
bool fleet_halt(struct store *store, struct shoal_error *error);

/* The assignments that put a job back in the queue. Its trials stay. */
#define JOB_QUEUED_AGAIN                                                                                               \
    "state = 'queued', agent_id = NULL, token = NULL, started_at = NULL, ended_at = NULL, message = NULL"

/* Follows a WITH clause named `gone`, of agents' ids. */
#define REQUEUE_JOBS_OF_GONE                                                                                           \
    "UPDATE jobs SET " JOB_QUEUED_AGAIN " WHERE state = 'running' AND agent_id IN (SELECT id FROM gone)"

#endif
