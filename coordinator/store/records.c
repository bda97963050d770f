#include "coordinator/store/records.h"

#include "coordinator/store/kernels.h"

/* A campaign of the other engine has no version for it, and so refuses it. */
static const char results_sql[] =
    "WITH given AS ("
    "    SELECT given.*, job.problem_id, job.target, job.agent_id, job.campaign_id"
    "    FROM unnest($1::bigint[], $2::boolean[], $3::text[], $4::text[], $5::text[], $6::float8[], $7::bigint[],"
    "                $8::float8[], $9::float8[], $10::text[])"
    "         AS given (job, cut_short, solver, algorithm, config, time_ms, workspace, error, trials, digests),"
    "         LATERAL (SELECT * FROM jobs WHERE id = given.job LIMIT 1) AS job"
    "), kept AS ("
    "    INSERT INTO results (problem_id, target, job_id, agent_id, solver, solver_version, algorithm, config, time_ms,"
    "                         default_config, workspace, error, verified, cache_mode, trial_count, most_trials,"
    "                         most_seconds, deterministic, asked_workspace, miopen_solvers, kernels)"
    "    SELECT problem_id, target, job, agent_id, solver,"
    "           CASE engine WHEN 'miopen' THEN pins.solvers ->> 'MIOpen' END,"
    "           algorithm, config, time_ms, '', workspace, error, true, cache_mode, trials, most_trials,"
    "           most_seconds, false, max_workspace, CASE WHEN NOT cut_short THEN miopen_solvers END,"
    "           string_to_array(digests, ' ')"
    "    FROM given JOIN pins USING (campaign_id, target) JOIN campaigns ON campaigns.id = campaign_id"
    "    RETURNING id, job_id, solver"
    ")"
    "INSERT INTO source_results (source_id, result_id)"
    " SELECT campaign_id, kept.id FROM kept JOIN given ON (given.job, given.solver) = (kept.job_id, kept.solver)";

bool records_keep(struct store *store, const GPtrArray *finishes, struct shoal_error *error)
{
    g_autoptr(columns_t) results = columns_new("iftttninnt");
    for (guint i = 0; i < finishes->len; i++) {
        const cJSON *finish = ((const struct call *)finishes->pdata[i])->message;
        const cJSON *result = NULL;
        cJSON_ArrayForEach (result, json_get(finish, "results")) {
            if (!json_get(result, "algorithm"))
                continue;
            columns_members(results, finish, "job", "cut_short", NULL);
            columns_members(results, result, "solver", "algorithm", "config", "time_ms", "workspace", "error", "trials",
                            NULL);
            kernels_add_cell(results, result);
        }
    }
    return store_run_of(store, results_sql, NO_PARAMETERS, results, error);
}

cJSON *records_verdicts(struct store *store, const cJSON *source, const char *target, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT key, bool_or(coalesce(miopen_solvers, '[]') = '[]') AS compared_all,"
        "       to_json(ARRAY(SELECT solver FROM trials WHERE job_id = ANY (array_agg(results.job_id))"
        "                                                 AND outcome = 'wrong_output')) AS wrong"
        " FROM source_results JOIN results ON results.id = result_id JOIN problems ON problems.id = problem_id"
        " WHERE source_id = $1 AND target = $2 AND algorithm IS NOT NULL GROUP BY key";
    return store_rows(store, sql, PARAMETERS(json_text(source, "id"), target), error);
}
