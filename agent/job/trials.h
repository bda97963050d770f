/* Runs a search's proposals, compiling ahead of the measurements. */
#ifndef AGENT_JOB_TRIALS_H
#define AGENT_JOB_TRIALS_H

#include "agent/job/tuning.h"

/* Until the job's time limit, which counts over all its leases and spares the search's required proposals. */
void trials_run(struct tuning *tuning);

/* Times again every config that has worked under this lease, and lets the search go on from the new times. */
void trials_repeat(struct tuning *tuning);

#endif
