/* Makes use of what earlier work says about a job: the tuning's `facts`. */
#ifndef AGENT_JOB_HISTORY_H
#define AGENT_JOB_HISTORY_H

#include "agent/job/tuning.h"

/* The fact of the solver's result, if it need not be tuned. */
const cJSON *history_result(const struct tuning *tuning, const char *solver);

/* Adds the earlier trials to the tuning's candidates, and starts a search that goes on from them, with the base's
 * winners first. */
struct search *history_resume(struct tuning *tuning, struct shoal_error *error);

#endif
