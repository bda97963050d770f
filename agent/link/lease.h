/* A lease that this agent holds. A thread of its own renews it and sends the job's trials, however long a compilation
 * or a measurement blocks. A trial is forgotten only after a coordinator has acknowledged it. */
#ifndef AGENT_LINK_LEASE_H
#define AGENT_LINK_LEASE_H

#include "agent/link/link.h"
#include "core/outcome.h"
#include "core/stopwatch.h"

struct lease;

/* `job` is the one in a claim's reply. It, `agent` and the device's stopwatch must outlive the lease. */
struct lease *lease_new(struct link *link, const char *agent, const cJSON *job, struct stopwatch *measuring);

/* Tries once to send the trials that are left. Fails if a coordinator refused a renewal for good. */
bool lease_free(struct lease *lease, struct shoal_error *error);

struct reported_trial {
    int number; /* from 1 under each lease. A later one of that number amends it */
    const char *solver, *config;
    enum outcome outcome;
    double time_ms;      /* if the outcome has one */
    const char *message; /* unless it is ok */
};

/* Never blocks on the network. */
void lease_add_trial(struct lease *lease, const struct reported_trial *trial);

/* `progress` is from 0 to 1. The next renewal carries both. */
void lease_set_progress(struct lease *lease, double progress, double searched_s);

/* The job has gone to another device, and more work on it is wasted. */
bool lease_is_lost(struct lease *lease);

/* A request that names the lease. */
cJSON *lease_message(const struct lease *lease, enum message_type type);

/* Insists on a request that names the lease, and notes if the reply says that it is not held. */
enum link_status lease_ask(struct lease *lease, enum message_type type, const cJSON *request, cJSON **reply,
                           struct shoal_error *error);

/* Sends all trials and the request, which is a finish or a sick, insisting on each. `*next` becomes any job that the
 * reply brings. */
enum link_status lease_end(struct lease *lease, enum message_type type, cJSON *request, cJSON **next,
                           struct shoal_error *error);

#endif
