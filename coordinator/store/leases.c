#include "coordinator/store/leases.h"

static const char pin_sql[] =
    "UPDATE pins SET compiler = agents.compiler, solvers = solvers_asked(agents.solvers, campaigns.solvers)"
    " FROM matches JOIN agents ON agents.id = matches.agent_id JOIN campaigns ON campaigns.id = matches.campaign_id"
    " WHERE pins.compiler IS NULL AND pins.campaign_id = matches.campaign_id AND pins.target = matches.target"
    "   AND matches.agent_id = $1 AND matches.campaign_id = coalesce($2, matches.campaign_id)";

static const char claim_sql[] =
    "WITH mine AS MATERIALIZED ("
    "    SELECT campaign_id, target FROM matches"
    "    WHERE agent_id = $1 AND pinned AND campaign_id = coalesce($2, campaign_id)"
    "    ORDER BY priority DESC, campaign_id"
    "), held AS ("
    "    UPDATE jobs SET expires_at = now() + make_interval(secs => $3)"
    "    WHERE agent_id = $1 AND state = 'running' RETURNING *"
    "), taken AS ("
    "    UPDATE jobs SET state = 'running', agent_id = $1, token = nextval('lease_tokens'), started_at = now(),"
    "                    expires_at = now() + make_interval(secs => $3), progress = 0"
    "    WHERE id = (SELECT next.id FROM mine, LATERAL ("
    "                    SELECT id FROM jobs"
    "                    WHERE campaign_id = mine.campaign_id AND target = mine.target AND state = 'queued'"
    "                    ORDER BY cost DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED) AS next"
    "                WHERE NOT EXISTS (SELECT FROM held) LIMIT 1)"
    "    RETURNING *"
    ")"
    "SELECT NOT EXISTS (SELECT FROM jobs JOIN mine USING (campaign_id, target) WHERE state = 'queued') AND"
    "       NOT EXISTS (SELECT FROM jobs JOIN mine USING (campaign_id, target) WHERE state = 'running') AS idle,"
    "       (SELECT json_build_object("
    "            'id', job.id::text, 'token', job.token::text, 'campaign', sources.name, 'key', problems.key,"
    "            'solvers', ARRAY(SELECT jsonb_object_keys(pins.solvers) ORDER BY 1), 'search', campaigns.search,"
    "            'seed', campaigns.seed::text, 'budget', campaigns.budget, 'time_limit_s', campaigns.time_limit_s)"
    "        FROM (TABLE held UNION ALL TABLE taken) AS job"
    "        JOIN pins USING (campaign_id, target)"
    "        JOIN campaigns ON campaigns.id = job.campaign_id"
    "        JOIN sources ON sources.id = job.campaign_id"
    "        JOIN problems ON problems.id = job.problem_id) AS job";

cJSON *leases_claim(struct store *store, const struct terms *terms, const char *agent, const char *campaign,
                    struct shoal_error *error)
{
    if (!store_run(store, pin_sql, PARAMETERS(agent, campaign), error))
        return NULL;
    return store_row(store, claim_sql, PARAMETERS(agent, campaign, terms->lease_s), error);
}

/* A trial that passed can fail later, in the final comparison. The failure stands, in whatever order the two arrive. */
static const char report_sql[] =
    "WITH job AS ("
    "    UPDATE jobs SET expires_at = now() + make_interval(secs => $2),"
    "                    progress = greatest(jobs.progress, report.progress)"
    "    FROM jsonb_to_record($1) AS report (agent uuid, job bigint, token bigint, progress float8, trials jsonb)"
    "    WHERE jobs.id = report.job AND jobs.token = report.token AND jobs.agent_id = report.agent"
    "      AND jobs.state = 'running'"
    "    RETURNING jobs.id, jobs.token, jobs.agent_id, report.trials"
    "), kept AS ("
    "    INSERT INTO trials (job_id, token, agent_id, number, solver, config, outcome, time_ms, message)"
    "    SELECT DISTINCT ON (trial.number) job.id, job.token, job.agent_id, trial.*"
    "    FROM job, jsonb_to_recordset(job.trials) AS trial (number integer, solver text, config text, outcome text,"
    "                                                       time_ms double precision, message text)"
    "    ORDER BY trial.number, trial.outcome = 'ok'"
    "    ON CONFLICT (job_id, token, number)"
    "    DO UPDATE SET outcome = excluded.outcome, time_ms = excluded.time_ms, message = excluded.message"
    "    WHERE trials.outcome = 'ok' AND excluded.outcome <> 'ok'"
    ")"
    "SELECT EXISTS (SELECT FROM job) AS held";

cJSON *leases_report(struct store *store, const struct terms *terms, const char *report, struct shoal_error *error)
{
    return store_row(store, report_sql, PARAMETERS(report, terms->lease_s), error);
}

/* Agents report only what they have verified. */
static const char finish_sql[] =
    "WITH finish AS ("
    "    SELECT * FROM jsonb_to_record($1) AS finish (agent uuid, job bigint, token bigint, state text, message text,"
    "                                                 results jsonb, reasons jsonb)"
    "), job AS ("
    "    UPDATE jobs SET state = finish.state, message = finish.message, expires_at = NULL, ended_at = now()"
    "    FROM finish"
    "    WHERE jobs.id = finish.job AND jobs.token = finish.token AND jobs.agent_id = finish.agent"
    "      AND jobs.state = 'running'"
    "    RETURNING jobs.*"
    "), explained AS ("
    "    INSERT INTO reasons (job_id, solver, reason)"
    "    SELECT job.id, given.*"
    "    FROM job, finish, jsonb_to_recordset(finish.reasons) AS given (solver text, reason text)"
    "), kept AS ("
    "    INSERT INTO results (problem_id, target, job_id, agent_id, solver_version, verified, trial_count,"
    "                         solver, config, time_ms, default_config, default_ms, workspace, error, cache_mode)"
    "    SELECT job.problem_id, job.target, job.id, job.agent_id, agents.solvers ->> result.solver, true,"
    "           (SELECT count(*) FROM trials"
    "            WHERE trials.job_id = job.id AND trials.token = job.token AND trials.solver = result.solver),"
    "           result.*"
    "    FROM job JOIN agents ON agents.id = job.agent_id, finish,"
    "         jsonb_to_recordset(finish.results) AS result ("
    "             solver text, config text, time_ms double precision, default_config text, default_ms double precision,"
    "             workspace bigint, error double precision, cache_mode text)"
    "    RETURNING id"
    "), listed AS ("
    "    INSERT INTO source_results (source_id, result_id) SELECT job.campaign_id, kept.id FROM job, kept"
    ")"
    "SELECT EXISTS (SELECT FROM job) OR"
    "       EXISTS (SELECT FROM jobs, finish WHERE jobs.id = finish.job AND jobs.token = finish.token"
    "                                          AND jobs.agent_id = finish.agent AND jobs.ended_at IS NOT NULL) AS held";

cJSON *leases_finish(struct store *store, const char *finish, struct shoal_error *error)
{
    return store_row(store, finish_sql, PARAMETERS(finish), error);
}

static const char expire_sql[] =
    "WITH lapsed AS ("
    "    SELECT jobs.id, problems.key, agents.name AS agent, jobs.losses + 1 >= 3 AS hopeless"
    "    FROM jobs JOIN agents ON agents.id = jobs.agent_id JOIN problems ON problems.id = jobs.problem_id"
    "    WHERE jobs.state = 'running' AND jobs.expires_at < now()"
    "    FOR UPDATE OF jobs SKIP LOCKED"
    ")"
    "UPDATE jobs SET state = CASE WHEN hopeless THEN 'failed' ELSE 'queued' END,"
    "                message = CASE WHEN hopeless THEN 'three agents fell silent while running it, last ' || agent END,"
    "                ended_at = CASE WHEN hopeless THEN now() END,"
    "                losses = losses + 1, agent_id = NULL, token = NULL, started_at = NULL, expires_at = NULL"
    " FROM lapsed WHERE jobs.id = lapsed.id"
    " RETURNING lapsed.key, lapsed.agent, jobs.state";

cJSON *leases_expire(struct store *store, struct shoal_error *error)
{
    return store_rows(store, expire_sql, NO_PARAMETERS, error);
}
