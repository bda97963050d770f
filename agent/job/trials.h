/* Runs a search's proposals, compiling ahead of the measurements. */
#ifndef AGENT_JOB_TRIALS_H
#define AGENT_JOB_TRIALS_H

#include "agent/job/tuning.h"

/* A `time_limit_s` of 0 is no limit. The defaults are tried whatever it is. */
void trials_run(struct tuning *tuning, struct search *search, double time_limit_s);

#endif
