/* Drives one device: claims a job, runs it, reports it, and claims the next. A builder's worker has a compiler in the
 * device's place. A device that serves both engines has a worker for each. */
#ifndef AGENT_WORKER_H
#define AGENT_WORKER_H

#include "agent/job/job.h"
#include "agent/miopen/driver.h"

/* What the workers of one agent share. It must outlive them. */
struct worker_setup {
    const char *name;
    const struct registry *registry;
    const struct child_setup *children;
    struct pool *pool;
    struct stock *stock;
    struct link *link;
    double trial_timeout_s;
    double probe_tolerance;
    bool exit_when_idle;
};

struct worker;

/* Opens the device. */
struct worker *worker_new(const struct worker_setup *setup, const char *device, struct shoal_error *error);

/* Finds the compiler for that kind of device. `targets` is one of that kind, or the pattern of all. */
struct worker *worker_new_builder(const struct worker_setup *setup, enum shoal_device_kind kind, const char *targets,
                                  struct shoal_error *error);

/* Runs the driver once. `own` is Shoal's worker on that GPU, which knows its model, or NULL. */
struct worker *worker_new_miopen(const struct worker_setup *setup, const struct miopen_options *options,
                                 const struct worker *own, struct shoal_error *error);

/* Makes them take turns. Both must have stopped running before either is freed. */
void worker_share_device(struct worker *own, struct worker *miopen);

void worker_free(struct worker *worker);

/* Announces the device. Blocks until a coordinator answers or the agent stops. */
bool worker_greet(struct worker *worker, struct shoal_error *error);

/* Blocks until the agent stops or is drained, or is idle and asked to exit then. Any job is handed back, after a
 * failure too. */
bool worker_run(struct worker *worker, struct shoal_error *error);

#endif
