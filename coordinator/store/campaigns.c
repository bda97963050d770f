#include "coordinator/store/campaigns.h"

/* Nothing here reads more jobs than are running in the fleet.
 *
 * A job takes a fixed time to compile, and a time that grows with its cost to measure. So its share of a campaign is
 * half its share of the count and half its share of the weight. The ETA carries the pace so far over to the share that
 * is left. */
static const char status_sql[] =
    "WITH chosen AS (SELECT campaigns.*, name FROM campaigns JOIN sources USING (id) WHERE name = coalesce($1, name)),"
    " alike AS MATERIALIZED ("
    "    SELECT min(id::text)::uuid AS id, target, engine, count(*) AS devices, count(quarantine) AS quarantined,"
    "           min(name || ' (' || device || '): ' || quarantine) AS cause"
    "    FROM measuring_agents GROUP BY abilities, target, engine"
    "), under_way AS MATERIALIZED ("
    "    SELECT campaign_id, sum(progress) AS jobs, sum(progress * (cost + 1)) AS weight,"
    "           extract(epoch FROM sum(now() - started_at))::float8 AS seconds"
    "    FROM jobs WHERE state = 'running' GROUP BY campaign_id"
    "), pin AS ("
    "    SELECT totals.*, pins.compiler, pins.solvers, fleet.*,"
    "           CASE WHEN queued BETWEEN 1 AND (SELECT sum(running) FROM tallies) THEN ("
    "               SELECT id FROM jobs WHERE (campaign_id, target) = (chosen.id, pins.target) AND state = 'queued'"
    "                  AND NOT doubted AND NOT awaits_twin(jobs, like_one) ORDER BY -cost, id LIMIT 1) IS NULL AND ("
    "               SELECT id FROM jobs WHERE (campaign_id, target) = (chosen.id, pins.target) AND state = 'queued'"
    "                  AND doubted ORDER BY -cost, id LIMIT 1) IS NULL ELSE false END AS twinned,"
    "           CASE WHEN control = 'cancelled' THEN 0 ELSE queued END AS waiting"
    "    FROM chosen JOIN totals ON totals.campaign_id = chosen.id JOIN pins USING (campaign_id, target),"
    "    LATERAL (SELECT coalesce(sum(devices - quarantined) FILTER (WHERE matching), 0) AS agents,"
    "                    coalesce(sum(quarantined) FILTER (WHERE matching), 0) AS quarantined,"
    "                    coalesce(sum(devices), 0) AS agents_of_target, min(cause) FILTER (WHERE matching) AS cause,"
    "                    (min(id::text) FILTER (WHERE matching))::uuid AS like_one,"
    "                    (min(id::text) FILTER (WHERE NOT matching))::uuid AS unlike"
    "             FROM alike, LATERAL (SELECT EXISTS ("
    "                 SELECT FROM matches"
    "                 WHERE (agent_id, campaign_id, target) = (alike.id, pins.campaign_id, pins.target)"
    "                 OFFSET 0) AS matching OFFSET 0) AS verdict"
    "             WHERE (alike.target, alike.engine) = (pins.target, chosen.engine)) AS fleet"
    "), whole AS ("
    "    SELECT campaign_id, sum(queued + running + done + unsupported + failed) AS total, sum(waiting) AS queued,"
    "           sum(running) AS running, sum(done) AS done, sum(unsupported) AS unsupported, sum(failed) AS failed,"
    "           sum(queued - waiting) AS cancelled, sum(weight) AS weight, sum(ended_weight) AS ended_weight,"
    "           sum(done_weight) AS done_weight, sum(done_s) AS done_s, sum(trials) AS trials,"
    "           sum(failed_trials) AS failed_trials, sum(reused) AS reused, sum(agents) AS devices,"
    "           bool_or(waiting > 0 AND agents = 0) AS stalled,"
    "           json_agg(json_build_object("
    "               'target', target, 'compiler', compiler, 'solvers', solvers, 'queued', waiting, 'agents', agents,"
    "               'agents_of_target', agents_of_target, 'quarantined', quarantined, 'quarantine', cause,"
    "               'waits_for_twins', twinned,"
    "               'unlike', (SELECT json_build_object('name', name, 'compiler', compiler, 'solvers', solvers)"
    "                          FROM agents WHERE id = unlike)) ORDER BY target) AS targets"
    "    FROM pin GROUP BY campaign_id"
    ")"
    "SELECT chosen.name,"
    "       CASE WHEN cancelled > 0 THEN 'cancelled'"
    "            WHEN queued + running = 0 THEN CASE WHEN failed > 0 THEN 'failed' ELSE 'done' END"
    "            WHEN control = 'paused' THEN 'paused' WHEN queued = total THEN 'queued' ELSE 'running' END AS state,"
    "       json_build_object('total', total, 'queued', queued, 'running', running, 'done', done,"
    "                         'unsupported', unsupported, 'failed', failed, 'cancelled', cancelled) AS jobs,"
    "       trials, failed_trials, reused AS reused_results, progress,"
    "       CASE WHEN queued + running = 0 THEN 0"
    "            WHEN timed > 0 AND devices > 0 AND NOT stalled AND control = 'active'"
    "            THEN (done_s + coalesce(seconds, 0)) / timed * (1 - progress) / least(devices, queued + running)"
    "       END AS eta_s,"
    "       search, budget, time_limit_s, seed, priority, force, max_workspace, deterministic, cache_mode,"
    "       engine, (SELECT name FROM sources WHERE id = base_id) AS base, targets"
    " FROM chosen JOIN whole ON whole.campaign_id = chosen.id LEFT JOIN under_way USING (campaign_id),"
    " LATERAL (SELECT coalesce(under_way.jobs / total + under_way.weight / whole.weight, 0) / 2 AS begun) AS a,"
    " LATERAL (SELECT CASE WHEN done + unsupported + failed = total THEN 1"
    "                      ELSE least(1, begun +"
    "                                    ((done + unsupported + failed) / total + ended_weight / whole.weight) / 2)"
    "                 END AS progress, (done / total + done_weight / whole.weight) / 2 + begun AS timed) AS shares"
    " ORDER BY chosen.id";

bool campaigns_fail_absent(const char *name, struct shoal_error *error)
{
    return shoal_fail(error, "there is no campaign named \"%s\"; shoal status lists them", name);
}

cJSON *campaigns_find(struct store *store, const char *name, struct shoal_error *error)
{
    return store_row(store, status_sql, PARAMETERS(name), error);
}

cJSON *campaigns_status(struct store *store, const char *name, struct shoal_error *error)
{
    g_autoptr(cJSON) status = campaigns_find(store, name, error);
    return status && (json_get(status, "name") || campaigns_fail_absent(name, error)) ? g_steal_pointer(&status) : NULL;
}

cJSON *campaigns_list(struct store *store, struct shoal_error *error)
{
    return store_rows(store, status_sql, PARAMETERS(NULL), error);
}

bool campaign_has_ended(const cJSON *status)
{
    const cJSON *jobs = json_get(status, "jobs");
    return json_number(jobs, "queued") + json_number(jobs, "running") == 0;
}

cJSON *campaigns_unsolved(struct store *store, const char *name, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT (SELECT key FROM problems WHERE id = problem_id), target, state, message FROM jobs"
        " WHERE campaign_id = (SELECT id FROM sources WHERE name = $1)"
        "   AND state IN ('unsupported', 'failed') ORDER BY target, position LIMIT 50";
    return store_rows(store, sql, PARAMETERS(name), error);
}
