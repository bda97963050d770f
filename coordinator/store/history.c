#include "coordinator/store/history.h"

#define MIOPEN_SECONDS(limit) "coalesce(nullif(" limit ", 'Infinity'), " G_STRINGIFY(MESSAGE_MIOPEN_TIME_LIMIT_S) ")"

// clang-format off
static const char history_sql[] =
    "WITH job AS ("
    "    SELECT *, (campaign).afresh FROM job_as_seen($1, $2)"
    "), winners AS ("
    "    SELECT solver, config FROM job JOIN results USING (problem_id, target)"
    "    WHERE solvers ? solver"
    "      AND (SELECT true FROM source_results WHERE (source_id, result_id) = ((campaign).base_id, results.id))"
    "    UNION SELECT solver, config"
    "    FROM job JOIN imports ON (source_id, imports.target) = ((campaign).base_id, job.target)"
    "    JOIN imported_results ON import_id = imports.id AND key = (SELECT key FROM problems WHERE id = problem_id)"
    "    WHERE solvers ? solver"
    /* The newest result that will do, unless the base has another config to try. */
    "), reusable AS ("
    "    SELECT * FROM ("
    "        SELECT DISTINCT ON (solver) results.id, solver, config, trial_count, time_ms"
    "        FROM job JOIN results USING (problem_id, target) JOIN agents ON agents.id = results.agent_id"
    "        WHERE NOT afresh AND solver_version = job.solvers ->> solver AND will_do(results, campaign, job.solvers)"
    "          AND (agents.compiler, agents.model) = (job.compiler, coalesce(job.model, agents.model))"
    "        ORDER BY solver, results.id DESC) AS newest"
    "    WHERE NOT EXISTS (SELECT FROM winners WHERE solver = newest.solver AND config <> newest.config)"
    /* Which of MIOpen's solvers a record holds depends on all that were compared, so it is reused whole. */
    "), record AS ("
    "    SELECT results.id, solver, config, trial_count, time_ms,"
    "           rank() OVER (ORDER BY measured_at DESC, agent_id) = 1 AS newest"
    "    FROM job JOIN results USING (problem_id, target) JOIN agents ON agents.id = results.agent_id"
    "    WHERE NOT afresh AND (campaign).engine = 'miopen' AND miopen_solvers = (campaign).miopen_solvers"
    "      AND (solver_version, agents.model) = (job.solvers ->> 'MIOpen', job.model)"
    "      AND asked_workspace IS NOT DISTINCT FROM (campaign).max_workspace"
    "      AND most_trials >= (campaign).most_trials"
    "      AND " MIOPEN_SECONDS("most_seconds") " >= " MIOPEN_SECONDS("(campaign).most_seconds")
    "), standing AS ("
    "    SELECT DISTINCT ON (solver) solver, config FROM job JOIN results USING (problem_id, target)"
    "    WHERE NOT afresh AND (campaign).search <> 'none' AND solvers ? solver AND NOT disturbed"
    "      AND solver NOT IN (SELECT solver FROM reusable)"
    "    ORDER BY solver, results.id DESC"
    /* A point of a range times the winners of the points on both sides, which shows whether they would do here too. */
    "), adjacent AS ("
    "    SELECT best.solver, best.config FROM job JOIN jobs AS own USING (id), LATERAL ("
    "        SELECT DISTINCT ON (range_id, other.cost > own.cost) other.problem_id"
    "        FROM range_points AS point JOIN range_points AS fellow USING (range_id)"
    "        JOIN jobs AS other ON other.id = fellow.job_id WHERE point.job_id = job.id AND other.state = 'done'"
    "        ORDER BY range_id, other.cost > own.cost, abs(other.cost - own.cost)) AS near, LATERAL ("
    "        SELECT * FROM results WHERE (problem_id, target) = (near.problem_id, job.target)"
    "          AND (SELECT true FROM source_results WHERE (source_id, result_id) = (own.campaign_id, results.id))"
    "        ORDER BY time_ms LIMIT 1) AS best"
    "    WHERE (campaign).search <> 'none' AND solvers ? solver AND solver NOT IN (SELECT solver FROM reusable)"
    /* A lease under which nothing worked may have been on a sick device, so it teaches nothing. Of the rest, a config's
     * newest trial counts. Trials under tighter constraints would spend a search on one part of the space. */
    "), tried AS ("
    "    SELECT DISTINCT ON (solver, config) solver, config, outcome, time_ms FROM ("
    "        SELECT trials.*, job.retried,"
    "               bool_or(outcome IN ('ok', 'too_slow')) OVER (PARTITION BY trials.token) AS telling"
    "        FROM job JOIN jobs AS twin USING (problem_id, target) JOIN trials ON trials.job_id = twin.id"
    "        JOIN campaigns AS theirs ON theirs.id = twin.campaign_id JOIN agents ON agents.id = trials.agent_id"
    "        WHERE (twin.id = job.id OR NOT (job.afresh OR twin.disturbed))"
    "          AND agents.solvers -> solver = job.solvers -> solver AND theirs.cache_mode = (campaign).cache_mode"
    "          AND (allows_all(theirs.max_workspace, theirs.deterministic,"
    "                          (campaign).max_workspace, (campaign).deterministic)"
    "               OR (campaign).most_trials = 'Infinity')"
    "          AND (agents.compiler, agents.model) = (job.compiler, coalesce(job.model, agents.model))) AS trial"
    "    WHERE telling AND (outcome IN ('ok', 'too_slow') OR NOT retried)"
    "      AND solver NOT IN (SELECT solver FROM reusable)"
    "    ORDER BY solver, config, token DESC"
    ")"
    "SELECT kind, solver, config, result, trials, outcome, time_ms FROM ("
    "    SELECT 1, 'result', solver, config, id::text, trial_count, NULL, time_ms FROM reusable"
    "    UNION ALL SELECT 1, 'result', solver, config, id::text, trial_count, NULL, time_ms FROM record WHERE newest"
    "    UNION ALL SELECT 2, 'winner', solver, config, NULL, NULL, NULL, NULL FROM winners"
    "    UNION ALL SELECT 3, 'standing', solver, config, NULL, NULL, NULL, NULL"
    "    FROM (TABLE standing UNION TABLE adjacent) AS either"
    "    UNION ALL SELECT 4, 'trial', solver, config, NULL, NULL, outcome, time_ms FROM tried"
    ") AS fact (rank, kind, solver, config, result, trials, outcome, time_ms)"
    " ORDER BY rank, solver, config OFFSET $3 LIMIT 1000";
// clang-format on

/* No fact is as short as 25 bytes, so a page is full before the statement's limit. */
bool history_answer(struct store *store, struct call *call, struct shoal_error *error)
{
    g_autofree char *skip = g_strdup_printf("%.0f", json_number(call->message, "skip"));
    g_autoptr(cJSON) facts =
        store_rows(store, history_sql, PARAMETERS(json_text(call->message, "job"), call->agent, skip), error);
    if (!facts)
        return false;
    cJSON *page = cJSON_AddArrayToObject(call->reply, "facts");
    for (size_t bytes = 0; facts->child && bytes < MESSAGE_HISTORY_PAGE_BYTES;) {
        g_autofree char *text = cJSON_PrintUnformatted(facts->child);
        bytes += strlen(text) + 1;
        cJSON_AddItemToArray(page, cJSON_DetachItemFromArray(facts, 0));
    }
    cJSON_AddBoolToObject(call->reply, "more", facts->child != NULL);
    return true;
}
