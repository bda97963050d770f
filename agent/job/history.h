/* Makes use of what earlier work says about a job: the tuning's `facts`. */
#ifndef AGENT_JOB_HISTORY_H
#define AGENT_JOB_HISTORY_H

#include "agent/job/tuning.h"

/* The fact of the solver's result, if it need not be tuned. */
const cJSON *history_result(const struct tuning *tuning, const char *solver);

/* The fastest of those results, or 0. */
double history_best_reused_ms(const struct tuning *tuning);

/* For the solvers that are to be tuned; 0 if the job has no budget. */
size_t history_budget_left(const struct tuning *tuning);

/* Sets the tuning's `standing`, and adds the earlier trials to its candidates and to `tried`, of struct finding. */
void history_recall(struct tuning *tuning, GArray *tried);

#endif
