/* What earlier work says about a job, so that none of it is done twice. */
#ifndef COORDINATOR_STORE_HISTORY_H
#define COORDINATOR_STORE_HISTORY_H

#include "coordinator/store/call.h"

/* A query for the job $1, if the agent $2 matches it. It needs no lease. A builder goes by the model of the newest
 * device of that target, and while there is none its model is NULL. */
#define JOB_AS_AGENT_SEES_IT                                                                                           \
    "SELECT jobs.id, problem_id, jobs.target, retried, matches.solvers, compiler, campaigns AS campaign,"              \
    "       CASE WHEN builder THEN (SELECT model FROM agents WHERE target = jobs.target AND left_at IS NULL"           \
    "                               AND NOT builder ORDER BY joined_at DESC LIMIT 1) ELSE model END AS model"          \
    " FROM jobs JOIN matches USING (campaign_id, target) JOIN campaigns ON campaigns.id = campaign_id"                 \
    " JOIN agents ON agents.id = matches.agent_id WHERE jobs.id = $1 AND agents.id = $2"

/* Adds a page of "facts" to the reply, and "more". Only what is comparable on the caller's device counts, except that
 * the winners of the campaign's base always do. */
bool history_answer(struct store *store, struct call *call, struct shoal_error *error);

#endif
