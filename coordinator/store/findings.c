#include "coordinator/store/findings.h"

#include "coordinator/store/kernels.h"
#include "coordinator/store/records.h"

#include <math.h>

#define INSERT_TRIALS "INSERT INTO trials (agent_id, job_id, token, number, solver, config, outcome, time_ms, message)"
/* Side by side in a select list, the arrays are read without a copy of each. */
#define GIVEN_TRIALS                                                                                                   \
    " agent::uuid, job, token, number::integer, solver, config, outcome, time_ms, message"                             \
    " FROM (SELECT unnest($1::text[]), unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::float8[]),"              \
    "              unnest($5::text[]), unnest($6::text[]), unnest($7::text[]), unnest($8::float8[]),"                  \
    "              unnest($9::text[]))"                                                                                \
    "      AS given (agent, job, token, number, solver, config, outcome, time_ms, message)"

static bool is_amended_later(const cJSON *trial)
{
    for (const cJSON *later = trial->next; later; later = later->next)
        if (trunc(json_number(later, "number")) == trunc(json_number(trial, "number")))
            return true;
    return false;
}

static bool numbers_rise(const cJSON *trials)
{
    for (const cJSON *trial = trials ? trials->child : NULL; trial && trial->next; trial = trial->next)
        if (json_number(trial->next, "number") < json_number(trial, "number") + 1)
            return false;
    return true;
}

/* A trial that has a time is amended when its config is measured again. A failure stays. */
bool findings_keep_trials(struct store *store, const GPtrArray *calls, struct shoal_error *error)
{
    static const char new_sql[] = INSERT_TRIALS " SELECT" GIVEN_TRIALS; /* with no repeat to look for */
    static const char other_sql[] = INSERT_TRIALS
        " SELECT DISTINCT ON (job, token, number::integer)" GIVEN_TRIALS
        " ORDER BY job, token, number::integer, time_ms IS NOT NULL"
        " ON CONFLICT (job_id, token, number)"
        " DO UPDATE SET outcome = excluded.outcome, time_ms = excluded.time_ms, message = excluded.message"
        " WHERE trials.outcome IN ('ok', 'too_slow')"
        "   AND (trials.outcome, trials.time_ms) IS DISTINCT FROM (excluded.outcome, excluded.time_ms)";
    g_autoptr(columns_t) new = columns_new("tiintttnt");
    g_autoptr(columns_t) other = columns_new("tiintttnt");
    for (guint i = 0; i < calls->len; i++) {
        const struct call *call = calls->pdata[i];
        const cJSON *trials = json_get(call->message, "trials");
        bool distinct = numbers_rise(trials);
        const cJSON *trial = NULL;
        cJSON_ArrayForEach (trial, trials) {
            if (!distinct && is_amended_later(trial))
                continue;
            struct columns *given = call->brings_all_trials ? new : other;
            columns_members(given, call->message, "agent", "job", "token", NULL);
            columns_members(given, trial, "number", "solver", "config", "outcome", "time_ms", "message", NULL);
        }
    }
    return store_run_of(store, new_sql, NO_PARAMETERS, new, error) &&
           store_run_of(store, other_sql, NO_PARAMETERS, other, error);
}

/* Agents report only what they have verified. A solver that is not pinned has no version, and is refused for that. */
static const char results_sql[] =
    "WITH given AS ("
    "    SELECT given.*, job.problem_id, job.target, job.agent_id, job.campaign_id"
    "    FROM unnest($1::bigint[], $2::text[], $3::text[], $4::float8[], $5::text[], $6::float8[], $7::bigint[],"
    "                $8::float8[], $9::text[], $10::float8[], $11::boolean[], $12::boolean[], $13::boolean[],"
    "                $14::float8[], $15::boolean[], $16::text[], $17::text[])"
    "         AS given (job, solver, config, time_ms, default_config, default_ms, workspace, error, cache_mode, trials,"
    "                   complete, deterministic, narrowed, spread, disturbed, solvers_of_job, digests),"
    "         LATERAL (SELECT * FROM jobs WHERE id = given.job LIMIT 1) AS job"
    "), kept AS ("
    "    INSERT INTO results (problem_id, target, job_id, agent_id, solver, solver_version, config, time_ms,"
    "                         default_config, default_ms, workspace, error, verified, cache_mode, trial_count,"
    "                         most_trials, most_seconds, rivals, deterministic, narrowed, asked_workspace,"
    "                         asked_deterministic, spread, disturbed, by_promise, self_stopped, kernels)"
    "    SELECT problem_id, target, job, agent_id, solver, pins.solvers ->> solver, config, time_ms,"
    "           default_config, default_ms, workspace, error, true, given.cache_mode, trials,"
    "           CASE WHEN complete THEN 'Infinity' WHEN self_stopping THEN 0 ELSE most_trials END,"
    "           CASE WHEN complete THEN 'Infinity' ELSE most_seconds END,"
    "           array_remove(string_to_array(solvers_of_job, ' '), solver), given.deterministic, narrowed,"
    "           max_workspace, campaigns.deterministic, spread, disturbed, search = 'smart', self_stopping,"
    "           string_to_array(digests, ' ')"
    "    FROM given JOIN pins USING (campaign_id, target) JOIN campaigns ON campaigns.id = campaign_id"
    "    RETURNING id, job_id, solver"
    ")"
    "INSERT INTO source_results (source_id, result_id)"
    " SELECT campaign_id, kept.id FROM kept JOIN given ON (given.job, given.solver) = (kept.job_id, kept.solver)";

static const char reused_sql[] =
    "WITH given AS ("
    "    SELECT campaign_id, target, result FROM unnest($1::bigint[], $2::bigint[]) AS given (job, result),"
    "    LATERAL (SELECT * FROM jobs WHERE id = given.job LIMIT 1) AS job"
    "), listed AS (INSERT INTO source_results (source_id, result_id) SELECT campaign_id, result FROM given)"
    "INSERT INTO tallies (campaign_id, target, reused) SELECT campaign_id, target, count(*) FROM given GROUP BY 1, 2"
    " ON CONFLICT (campaign_id, target, backend) DO UPDATE SET reused = tallies.reused + excluded.reused";

static const char reasons_sql[] =
    "INSERT INTO reasons (job_id, solver, reason) SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[])";

/* With blanks between them. */
static GString *solvers_with_results(const cJSON *finish)
{
    const cJSON *lists[] = {json_get(finish, "results"), json_get(finish, "reused")};
    GString *names = g_string_new(NULL);
    const cJSON *item = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        cJSON_ArrayForEach (item, lists[i])
            g_string_append_printf(names, "%s%s", names->len > 0 ? " " : "", json_text(item, "solver"));
    return names;
}

bool findings_keep_results(struct store *store, const GPtrArray *finishes, struct shoal_error *error)
{
    g_autoptr(columns_t) results = columns_new("ittntnintnfffnftt");
    g_autoptr(columns_t) reused = columns_new("ii");
    g_autoptr(columns_t) reasons = columns_new("itt");
    for (guint i = 0; i < finishes->len; i++) {
        const cJSON *finish = ((const struct call *)finishes->pdata[i])->message;
        g_autoptr(GString) solvers = solvers_with_results(finish);
        const cJSON *item = NULL;
        cJSON_ArrayForEach (item, json_get(finish, "results")) {
            if (json_get(item, "algorithm"))
                continue;
            columns_members(results, finish, "job", NULL);
            columns_members(results, item, "solver", "config", "time_ms", "default_config", "default_ms", "workspace",
                            "error", "cache_mode", "trials", "complete", "deterministic", "narrowed", "spread", NULL);
            columns_members(results, finish, "disturbed", NULL);
            columns_text(results, solvers->str);
            kernels_add_cell(results, item);
        }
        cJSON_ArrayForEach (item, json_get(finish, "reused")) {
            columns_members(reused, finish, "job", NULL);
            columns_members(reused, item, "result", NULL);
        }
        cJSON_ArrayForEach (item, json_get(finish, "reasons")) {
            columns_members(reasons, finish, "job", NULL);
            columns_members(reasons, item, "solver", "reason", NULL);
        }
    }
    return store_run_of(store, results_sql, NO_PARAMETERS, results, error) && records_keep(store, finishes, error) &&
           store_run_of(store, reused_sql, NO_PARAMETERS, reused, error) &&
           store_run_of(store, reasons_sql, NO_PARAMETERS, reasons, error);
}
