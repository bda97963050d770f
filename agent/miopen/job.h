/* Runs one job through MIOpenDriver. */
#ifndef AGENT_MIOPEN_JOB_H
#define AGENT_MIOPEN_JOB_H

#include "agent/job/job.h"
#include "agent/miopen/driver.h"

/* As `job_run`. The device is sick if the driver cannot be started, or is no longer the one that was announced. */
bool miopen_job_run(const struct driver *driver, const struct assignment *assignment, cJSON **finish,
                    struct shoal_error *error);

#endif
