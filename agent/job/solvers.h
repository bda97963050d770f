/* Decides which of a job's solvers have something to try. */
#ifndef AGENT_JOB_SOLVERS_H
#define AGENT_JOB_SOLVERS_H

#include "agent/job/tuning.h"

/* Reads the problem, and adds those solvers with their spaces to the tuning. Each other one gets an item in the
 * `finish` request's "reused" or "reasons". Fails if the agent cannot read the key. */
bool solvers_choose(struct tuning *tuning, cJSON *finish, struct shoal_error *error);

void solvers_add_reason(cJSON *finish, const char *solver, const char *reason);

#endif
