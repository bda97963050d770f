/* The final comparison. The fastest of many noisy trials is partly the luckiest, so each solver's best few, its default
 * and its standing result are timed again, in turns. Those times are the ones reported. */
#ifndef AGENT_JOB_FINALS_H
#define AGENT_JOB_FINALS_H

#include "agent/job/tuning.h"

enum {
    FINALS_LEAST_ROUNDS = 3
};

/* What a finalist does in a round, counted from 0. */
enum effort_kind finals_effort(unsigned round);

/* Sets the finalists' `final_ms` and `spread`. One that now fails gives way to the next best. */
void finals_run(struct tuning *tuning);

/* The solver's fastest finalist, so never slower than its default. NULL when none of its trials succeeded. */
const struct candidate *finals_winner(const struct tuning *tuning, int solver);

#endif
