#include "coordinator/store/results.h"

#include "coordinator/store/sources.h"

#define RESULT_COLUMNS                                                                                                 \
    "key, target, solver, config, time_ms, default_ms, workspace, deterministic, verified, best, default_config,"      \
    " error, trials, occurrences, flop, solver_version, agent, device, model, driver, compiler, cache_mode,"           \
    " spread, disturbed, algorithm, reused, to_json(measured_at) AS measured_at"

cJSON *results_list(struct store *store, const char *source, const char *target, struct shoal_error *error)
{
    static const char sql[] = "SELECT " RESULT_COLUMNS " FROM source_result_rows"
                              " WHERE source_id = $1 AND target = coalesce($2, target)"
                              " ORDER BY target, position, flop, key, time_ms, solver";
    g_autoptr(cJSON) found = sources_find(store, source, error);
    return found ? store_rows(store, sql, PARAMETERS(json_text(found, "id"), target), error) : NULL;
}

static const char show_sql[] =
    "SELECT problems.key, problems.operator, problems.dimensions, problems.cost AS flop,"
    "       json_agg(json_build_object("
    "           'target', jobs.target, 'message', jobs.message, 'occurrences', jobs.occurrences,"
    "           'state', CASE WHEN jobs.state = 'queued' AND control = 'cancelled' THEN control ELSE jobs.state END,"
    "           'results', ARRAY(SELECT to_json(result) FROM ("
    "               SELECT " RESULT_COLUMNS " FROM source_result_rows"
    "               WHERE source_id = $1 AND problem_id = (SELECT id FROM problems WHERE key = $2)"
    "                 AND target = jobs.target ORDER BY time_ms, solver) AS result),"
    "           'reasons', ARRAY(SELECT json_build_object('solver', solver, 'reason', reason)"
    "                            FROM reasons WHERE job_id = jobs.id ORDER BY solver),"
    "           'trials', ARRAY(SELECT to_json(trial) FROM ("
    "               SELECT number, solver, config, outcome, time_ms, message,"
    "                      agents.name AS agent, token::text AS lease"
    "               FROM trials JOIN agents ON agents.id = trials.agent_id"
    "               WHERE job_id = jobs.id ORDER BY token, number) AS trial)"
    "       ) ORDER BY jobs.target) AS jobs"
    " FROM problems JOIN jobs ON jobs.problem_id = problems.id JOIN campaigns ON campaigns.id = jobs.campaign_id"
    " WHERE jobs.campaign_id = $1 AND problems.key = $2 GROUP BY problems.id";

cJSON *results_show(struct store *store, const char *source, const char *key, struct shoal_error *error)
{
    g_autoptr(cJSON) found = sources_find(store, source, error);
    g_autoptr(cJSON) problem =
        found ? store_row(store, show_sql, PARAMETERS(json_text(found, "id"), key), error) : NULL;
    if (!problem || json_get(problem, "key"))
        return g_steal_pointer(&problem);
    shoal_error_set(error, "\"%s\" has no problem with the key %s", source, key);
    return NULL;
}

/* A trial's own number counts within one lease, and a job may have had several. */
cJSON *results_trials(struct store *store, const cJSON *campaign, const char *key, const char *target,
                      const struct paging *paging, struct shoal_error *error)
{
    static const char job_sql[] =
        "SELECT id::text, (SELECT count(*) FROM trials WHERE job_id = jobs.id) FROM jobs"
        " WHERE (campaign_id, problem_id, target) = ($1, (SELECT id FROM problems WHERE key = $2), $3)";
    g_autoptr(cJSON) job = store_row(store, job_sql, PARAMETERS(json_text(campaign, "id"), key, target), error);
    if (job && !json_get(job, "id"))
        shoal_error_set(error, "\"%s\" has no job for %s on %s", json_text(campaign, "name"), key, target);
    if (!json_get(job, "id"))
        return NULL;
    g_autofree char *sql =
        g_strdup_printf("SELECT * FROM ("
                        "    SELECT row_number() OVER (ORDER BY token, number) AS number, solver, config, outcome,"
                        "           time_ms, message, agents.name AS agent, token::text AS lease"
                        "    FROM trials JOIN agents ON agents.id = agent_id WHERE job_id = $1) AS trial"
                        " WHERE strpos(solver, $4) > 0 OR strpos(config, $4) > 0 OR strpos(outcome, $4) > 0"
                        "    OR strpos(message, $4) > 0 OR strpos(agent, $4) > 0"
                        " ORDER BY %s %s NULLS LAST, number OFFSET $2 LIMIT $3",
                        paging->sort ? paging->sort : "number", paging->descending ? "DESC" : "");
    return paging_query(store, sql, json_text(job, "id"), paging, json_number(job, "count"), error);
}
