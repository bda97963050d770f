#include "coordinator/store/leases.h"

#include "coordinator/store/findings.h"
#include "coordinator/store/fleet.h"
#include "coordinator/store/lessons.h"
#include "coordinator/store/ranges.h"
#include "coordinator/store/setbacks.h"
#include "coordinator/store/standings.h"

/* Not "state = 'running'": the planner would take the index of running jobs for empty, and read all of it. */
#define LEASE_IS_HELD                                                                                                  \
    "(jobs.id, jobs.token, jobs.agent_id) = (given.job, given.token, given.agent::uuid) AND jobs.ended_at IS NULL"

/* The calls that the rows name. */
static GPtrArray *named(const GPtrArray *calls, const cJSON *rows)
{
    GPtrArray *chosen = g_ptr_array_new();
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, rows)
        g_ptr_array_add(chosen, call_of(calls, row));
    return chosen;
}

static void set_held(const GPtrArray *calls, bool held)
{
    for (guint i = 0; i < calls->len; i++) {
        struct call *call = calls->pdata[i];
        if (!json_get(call->reply, "held"))
            cJSON_AddBoolToObject(call->reply, "held", held);
    }
}

bool leases_report(struct store *store, const GPtrArray *reports, struct shoal_error *error)
{
    static const char sql[] =
        "UPDATE jobs SET progress = greatest(jobs.progress, given.progress),"
        "                searched_s = greatest(jobs.searched_s, given.searched_s),"
        "                advanced_at = CASE WHEN trials > 0 THEN now() ELSE advanced_at END"
        " FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::float8[], $5::float8[], $6::bigint[])"
        "      WITH ORDINALITY AS given (agent, job, token, progress, searched_s, trials, n)"
        " WHERE " LEASE_IS_HELD " RETURNING n";
    g_autoptr(columns_t) given = columns_new("tiinni");
    for (guint i = 0; i < reports->len; i++) {
        struct call *call = reports->pdata[i];
        columns_members(given, call->message, "agent", "job", "token", "progress", "searched_s", NULL);
        columns_integer(given, cJSON_GetArraySize(json_get(call->message, "trials")));
        if (json_flag(call->caller, "builder")) /* it has no lease, and reports to show that it is there */
            cJSON_AddBoolToObject(call->reply, "held", !json_flag(call->caller, "drained"));
    }
    g_autoptr(cJSON) rows = store_rows_of(store, sql, NO_PARAMETERS, given, error);
    g_autoptr(GPtrArray) held = named(reports, rows);
    set_held(held, true);
    set_held(reports, false);
    return rows && findings_keep_trials(store, held, error);
}

/* Locks the results that are to be reused. A job with one that has just been deleted goes back to the queue. */
static bool secure_reused(struct store *store, const GPtrArray *finishes, struct shoal_error *error)
{
    static const char sql[] =
        "UPDATE jobs SET " JOB_QUEUED_AGAIN
        " FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[]) AS given (agent, job, token, result)"
        " WHERE " LEASE_IS_HELD " AND (SELECT id FROM results WHERE id = given.result AND problem_id = jobs.problem_id"
        "                              AND target = jobs.target FOR KEY SHARE SKIP LOCKED) IS NULL";
    g_autoptr(columns_t) given = columns_new("tiii");
    for (guint i = 0; i < finishes->len; i++) {
        const struct call *call = finishes->pdata[i];
        const cJSON *reused = NULL;
        cJSON_ArrayForEach (reused, json_get(call->message, "reused")) {
            columns_members(given, call->message, "agent", "job", "token", NULL);
            columns_members(given, reused, "result", NULL);
        }
    }
    return store_run_of(store, sql, NO_PARAMETERS, given, error);
}

/* The same for the kernels that its own results need. A whole batch needs few, and hardly ever lacks one. */
static bool secure_kernels(struct store *store, const GPtrArray *finishes, struct shoal_error *error)
{
    static const char lock_sql[] =
        "SELECT digest FROM unnest($1::text[]) AS given (digest)"
        " WHERE (SELECT true FROM kernels WHERE digest = given.digest COLLATE \"C\" FOR KEY SHARE SKIP LOCKED) IS NULL";
    static const char requeue_sql[] =
        "UPDATE jobs SET " JOB_QUEUED_AGAIN
        " FROM (VALUES ($1, $2::bigint, $3::bigint)) AS given (agent, job, token) WHERE " LEASE_IS_HELD;
    g_autoptr(GHashTable) needers =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(columns_t) digests = columns_new("t");
    for (guint i = 0; i < finishes->len; i++) {
        const cJSON *finish = ((const struct call *)finishes->pdata[i])->message;
        const cJSON *result = NULL;
        const cJSON *digest = NULL;
        cJSON_ArrayForEach (result, json_get(finish, "results")) {
            cJSON_ArrayForEach (digest, json_get(result, "kernels")) {
                if (!g_hash_table_contains(needers, digest->valuestring)) {
                    g_hash_table_insert(needers, digest->valuestring, g_ptr_array_new());
                    columns_text(digests, digest->valuestring);
                }
                g_ptr_array_add(g_hash_table_lookup(needers, digest->valuestring), (cJSON *)finish);
            }
        }
    }
    g_autoptr(cJSON) missing = store_rows_of(store, lock_sql, NO_PARAMETERS, digests, error);
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, missing) {
        const GPtrArray *needing = g_hash_table_lookup(needers, json_text(row, "digest"));
        for (guint i = 0; i < needing->len; i++) {
            const cJSON *finish = needing->pdata[i];
            if (!store_run(store, requeue_sql,
                           PARAMETERS(json_text(finish, "agent"), json_text(finish, "job"), json_text(finish, "token")),
                           error))
                return false;
        }
    }
    return missing != NULL;
}

/* A job that failed may be queued again since, and then its setback remembers the lease. */
static bool answer_repeats(struct store *store, const GPtrArray *finishes, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT n FROM unnest($1::text[], $2::bigint[], $3::bigint[]) WITH ORDINALITY AS given (agent, job, token, n)"
        " WHERE (SELECT token = given.token AND agent_id = agent::uuid AND ended_at IS NOT NULL"
        "        FROM jobs WHERE id = job)"
        "    OR (SELECT agent_id = agent::uuid AND kind IN ('failed', 'unfit')"
        "        FROM setbacks WHERE job_id = job AND token = given.token)";
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    g_autoptr(columns_t) given = columns_new("tii");
    for (guint i = 0; i < finishes->len; i++) {
        struct call *call = finishes->pdata[i];
        if (call->jobless)
            continue;
        g_ptr_array_add(others, call);
        columns_members(given, call->message, "agent", "job", "token", NULL);
    }
    g_autoptr(cJSON) rows = store_rows_of(store, sql, NO_PARAMETERS, given, error);
    g_autoptr(GPtrArray) repeats = named(others, rows);
    set_held(repeats, true);
    set_held(others, false);
    return rows != NULL;
}

bool leases_finish(struct store *store, const struct terms *terms, const GPtrArray *finishes, struct shoal_error *error)
{
    static const char sql[] =
        "UPDATE jobs SET state = given.state, message = given.message, ended_at = now(),"
        "                disturbed = jobs.disturbed OR given.disturbed"
        " FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::text[], $5::text[], $6::boolean[])"
        "      WITH ORDINALITY AS given (agent, job, token, state, message, disturbed, n)"
        " WHERE " LEASE_IS_HELD
        " RETURNING n, advanced_at IS NULL AS unreported, (SELECT key FROM problems WHERE id = problem_id),"
        "           (SELECT true FROM range_points WHERE job_id = jobs.id LIMIT 1) AS ranged";
    g_autoptr(columns_t) given = columns_new("tiittf");
    for (guint i = 0; i < finishes->len; i++) {
        const cJSON *finish = ((const struct call *)finishes->pdata[i])->message;
        int results = cJSON_GetArraySize(json_get(finish, "results")) + cJSON_GetArraySize(json_get(finish, "reused"));
        if (g_str_equal(json_text(finish, "state"), "done") != (results > 0))
            return store_refuse(store, "a job is done if it has a result, and only then", error);
        columns_members(given, finish, "agent", "job", "token", "state", "message", "disturbed", NULL);
    }
    g_autoptr(cJSON) rows = secure_reused(store, finishes, error) && secure_kernels(store, finishes, error)
                                ? store_rows_of(store, sql, NO_PARAMETERS, given, error)
                                : NULL;
    g_autoptr(GPtrArray) ended = named(finishes, rows);
    set_held(ended, true);
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, rows) {
        call_of(finishes, row)->jobless = true;
        call_of(finishes, row)->brings_all_trials = json_flag(row, "unreported");
        call_of(finishes, row)->ranged = json_flag(row, "ranged");
        call_of(finishes, row)->key = json_text(row, "key");
    }
    return rows && findings_keep_trials(store, ended, error) && findings_keep_results(store, ended, error) &&
           standings_keep(store, ended, error) && lessons_keep(store, ended, error) &&
           setbacks_judge(store, terms, ended, error) && ranges_refine(store, terms, ended, error) &&
           answer_repeats(store, finishes, error);
}
