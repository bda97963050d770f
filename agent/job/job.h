/* Runs one job: one problem on one device, over all the solvers asked for. */
#ifndef AGENT_JOB_JOB_H
#define AGENT_JOB_JOB_H

#include "agent/link/lease.h"
#include "agent/measure/measurer.h"
#include "agent/registry.h"

struct job_tools {
    const struct registry *registry;
    struct pool *pool;
    struct measurer *measurer;
    int stop;
};

/* `job` is the one in a claim's reply. `*finish` becomes the request that ends it, or NULL if the lease was lost or the
 * agent is stopping. Fails only when the device is of no more use. */
bool job_run(const struct job_tools *tools, const cJSON *job, struct lease *lease, cJSON **finish,
             struct shoal_error *error);

#endif
