/* Runs one job: one problem on one device, over all the solvers asked for. */
#ifndef AGENT_JOB_JOB_H
#define AGENT_JOB_JOB_H

#include "agent/compile/stock.h"
#include "agent/job/listings.h"
#include "agent/job/steadiness.h"
#include "agent/link/lease.h"
#include "agent/measure/measurer.h"
#include "kernels/registry.h"

struct job_tools {
    const struct registry *registry;
    struct link *link;
    struct pool *pool;
    struct stock *stock;
    struct listings *listings;
    GHashTable *uploaded; /* the digests of code that the database had, by its name. A lost lease puts them in doubt */
    struct measurer *measurer; /* NULL for a builder */
    struct steadiness *steadiness;
    bool previews; /* it compiles for the jobs to come */
    int stop;
};

/* What a preview has done for a job. */
struct foresight {
    cJSON *neighbours; /* the reply with its neighbours, or NULL */
    bool rehearsed;
};

struct assignment {
    const cJSON *job;   /* the one in a claim's reply */
    const cJSON *facts; /* its history, whole */
    struct foresight foresight;
    struct lease *lease; /* NULL in a preview */
};

/* `*finish` becomes the request that ends the job, or NULL if the lease was lost or the agent is stopping. Fails only
 * when the device is sick, so that the job's outcome would say nothing about the job. */
bool job_run(const struct job_tools *tools, const struct assignment *assignment, cJSON **finish,
             struct shoal_error *error);

#endif
