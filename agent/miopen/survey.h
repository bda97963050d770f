#ifndef AGENT_MIOPEN_SURVEY_H
#define AGENT_MIOPEN_SURVEY_H

#include "agent/miopen/inquiry.h"

/* Has MIOpen tune and compare its solvers, which become the contenders. False if it compared none, so that none is
 * worth running alone. */
bool survey_run(struct inquiry *inquiry);

/* Takes each solver's algorithm and workspace from the run's find-db, and the time of one that has none. Returns
 * whether that has a record of the job's problem. */
bool survey_take_record(struct inquiry *inquiry, const struct run *run);

#endif
