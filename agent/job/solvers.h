/* Decides which of a job's solvers have something to try. */
#ifndef AGENT_JOB_SOLVERS_H
#define AGENT_JOB_SOLVERS_H

#include "agent/job/tuning.h"

/* Reads the problem, and adds those solvers with their spaces to the tuning. Each other one gets an item in the
 * "reused" or "reasons" of its `finish`. Fails if the agent cannot read the key. */
bool solvers_choose(struct tuning *tuning, struct shoal_error *error);

#endif
