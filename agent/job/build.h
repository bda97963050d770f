/* What --build-only does with a job: it compiles what a rehearsal of its search proposes, and measures nothing. */
#ifndef AGENT_JOB_BUILD_H
#define AGENT_JOB_BUILD_H

#include "agent/job/job.h"

/* `builder` has the compiler; the target is the job's. The tools need no measurer. A config that does not compile is
 * left for the device to report. */
void build_run(const struct job_tools *tools, const struct toolchain *builder, const struct assignment *assignment);

#endif
