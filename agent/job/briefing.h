/* Starts a job's search, with all that it can know beforehand: earlier trials, the neighbours' lessons, and which code
 * is compiled. */
#ifndef AGENT_JOB_BRIEFING_H
#define AGENT_JOB_BRIEFING_H

#include "agent/job/tuning.h"

/* Sets the tuning's `search` and `has_family`. A rehearsal is for compiling ahead, and is told no times. */
bool briefing_start_search(struct tuning *tuning, bool rehearsal, struct shoal_error *error);

#endif
