#include "coordinator/store/trials.h"

/* A job that has no result gives all of its own trials. Otherwise they are the comparable ones, up to the last lease
 * that measured for it, so that later campaigns change nothing. A lease under which nothing worked may have been on a
 * sick device, so it counts only if it ended with a result. */
static const char cursor_sql[] =
    "DECLARE behind NO SCROLL CURSOR FOR WITH job AS MATERIALIZED ("
    "    SELECT jobs.id, problem_id, jobs.target, position, state, afresh, cache_mode, pins.compiler, pins.solvers,"
    "           (SELECT model FROM agents WHERE id = jobs.agent_id), (SELECT key FROM problems WHERE id = problem_id),"
    "           greatest(token, ("
    "               SELECT max((SELECT token FROM jobs AS origin WHERE origin.id = job_id)) FROM results"
    "               WHERE (problem_id, target) = (jobs.problem_id, jobs.target)"
    "                 AND (SELECT true FROM source_results"
    "                      WHERE (source_id, result_id) = (jobs.campaign_id, results.id)))) AS last_token"
    "    FROM jobs JOIN pins USING (campaign_id, target) JOIN campaigns ON campaigns.id = campaign_id"
    "    WHERE campaign_id = (SELECT id FROM sources WHERE name = $1) AND target = coalesce($2, target)"
    ")"
    "SELECT target, solver, key, config, outcome, CASE WHEN outcome IN ('ok', 'too_slow') THEN time_ms END AS time_ms"
    " FROM job, LATERAL ("
    "    SELECT DISTINCT ON (solver, config) solver, config, outcome, time_ms FROM ("
    "        SELECT trials.*, twin.id = job.id AND job.state <> 'done' AS unsolved,"
    "               bool_or(outcome IN ('ok', 'too_slow') OR (twin.state = 'done' AND twin.token = trials.token))"
    "               OVER (PARTITION BY trials.token) AS telling"
    "        FROM jobs AS twin JOIN trials ON trials.job_id = twin.id"
    "        WHERE (twin.problem_id, twin.target) = (job.problem_id, job.target)"
    "          AND (twin.id = job.id OR (NOT (job.afresh OR twin.disturbed) AND trials.token <= job.last_token"
    "               AND (SELECT cache_mode FROM campaigns WHERE id = twin.campaign_id) = job.cache_mode))) AS trial"
    "    WHERE (SELECT (compiler, solvers -> solver) = (job.compiler, job.solvers -> solver)"
    "                  AND (unsolved OR (telling AND model = job.model)) FROM agents WHERE id = trial.agent_id)"
    "    ORDER BY solver, config, token DESC, number DESC) AS newest"
    " ORDER BY target COLLATE \"C\", solver COLLATE \"C\", position, key, config COLLATE \"C\"";

bool trials_open(struct store *store, const char *source, const char *target, struct shoal_error *error)
{
    return store_begin(store, error) && store_run(store, cursor_sql, PARAMETERS(source, target), error);
}

cJSON *trials_next(struct store *store, struct shoal_error *error)
{
    return store_rows(store, "FETCH 2000 FROM behind", NO_PARAMETERS, error);
}
