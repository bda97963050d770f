#include "coordinator/store/campaigns.h"

#include "coordinator/store/milestones.h"
#include "coordinator/store/obstacles.h"

/* Nothing here reads more jobs than are running in the fleet.
 *
 * A target's devices first do the work of the more urgent campaigns that they are running, and are shared evenly with
 * those of the same priority until either ends. Rates are of the last minute, or the milestone before that. */
static const char status_sql[] =
    "WITH chosen AS (SELECT campaigns.*, name, created_at FROM campaigns JOIN sources USING (id)"
    "                WHERE name = coalesce($1, name)),"
    " alike AS MATERIALIZED ("
    "    SELECT min(id::text)::uuid AS id, target, engine, count(*) AS devices, count(quarantine) AS quarantined,"
    "           min(name || ' (' || device || '): ' || quarantine) AS cause"
    "    FROM measuring_agents GROUP BY abilities, target, engine"
    "), forecast AS MATERIALIZED ("
    "    SELECT *, CASE WHEN queued + running > 0 THEN seconds_left(campaign_id, target) END AS left_s"
    "    FROM advances WHERE running > 0 OR campaign_id IN (SELECT id FROM chosen)),"
    " rival AS MATERIALIZED (SELECT id, target, engine, priority, left_s"
    "                        FROM forecast JOIN campaigns ON id = campaign_id"
    "                        WHERE running > 0 AND left_s IS NOT NULL),"
    " pin AS ("
    "    SELECT forecast.*, pins.compiler, pins.solvers, fleet.*, gain.*,"
    "           CASE WHEN queued BETWEEN 1 AND (SELECT sum(running) FROM tallies) THEN ("
    "               SELECT id FROM jobs WHERE (campaign_id, target) = (chosen.id, pins.target) AND state = 'queued'"
    "                  AND NOT doubted AND NOT awaits_twin(jobs, like_one) ORDER BY -queue_cost, id LIMIT 1) IS NULL"
    "           AND ("
    "               SELECT id FROM jobs WHERE (campaign_id, target) = (chosen.id, pins.target) AND state = 'queued'"
    "                  AND doubted ORDER BY -cost, id LIMIT 1) IS NULL ELSE false END AS twinned,"
    "           CASE WHEN control = 'cancelled' THEN 0 ELSE queued END AS waiting,"
    "           CASE WHEN queued + running = 0 OR control = 'cancelled' THEN 0"
    "                WHEN agents > 0 AND control = 'active' THEN left_s / least(agents, queued + running) + ("
    "                    SELECT coalesce(sum(CASE WHEN rival.priority > chosen.priority THEN rival.left_s"
    "                                             ELSE least(rival.left_s, forecast.left_s) END), 0) FROM rival"
    "                    WHERE (rival.target, rival.engine) = (pins.target, chosen.engine) AND queued > 0"
    "                      AND rival.priority >= chosen.priority AND rival.id <> chosen.id) / agents END AS eta_s"
    "    FROM chosen JOIN forecast ON forecast.campaign_id = chosen.id JOIN pins USING (campaign_id, target),"
    "    LATERAL (SELECT sum(time_ms) AS time_ms, sum(default_ms) AS default_ms FROM gains"
    "             WHERE (campaign_id, target) = (chosen.id, pins.target)) AS gain,"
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
    "    SELECT campaign_id, sum(total) AS total, sum(waiting) AS queued, sum(running) AS running, sum(done) AS done,"
    "           sum(unsupported) AS unsupported, sum(failed) AS failed, sum(queued - waiting) AS cancelled,"
    "           sum(ended) AS ended, sum(trials) AS trials, sum(failed_trials) AS failed_trials, sum(reused) AS reused,"
    "           " PROGRESS_OF_ADVANCES " AS progress, sum(default_ms) / sum(time_ms) AS speedup,"
    "           CASE WHEN every(eta_s IS NOT NULL) THEN max(eta_s) END AS eta_s, max(changed_at) AS changed_at,"
    "           json_agg(json_build_object("
    "               'target', target, 'total', total, 'ended', ended, 'queued', waiting, 'running', running,"
    "               'progress', progress(ended + begun, total, ended_weight + begun_weight, weight), 'eta_s', eta_s,"
    "               'speedup', default_ms / time_ms, 'compiler', compiler, 'solvers', solvers, 'agents', agents,"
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
    "       whole.trials, failed_trials, reused AS reused_results, whole.progress, eta_s, speedup,"
    "       greatest(ended - since.jobs, 0) / seconds AS jobs_per_s,"
    "       (whole.trials - since.trials) / seconds AS trials_per_s,"
    "       round(extract(epoch FROM created_at), 3) AS created_at,"
    "       round(extract(epoch FROM changed_at), 3) AS changed_at,"
    "       search, budget, time_limit_s, seed, priority, force, max_workspace, deterministic, cache_mode,"
    "       engine, (SELECT name FROM sources WHERE id = base_id) AS base, targets"
    " FROM chosen JOIN whole ON whole.campaign_id = chosen.id"
    " CROSS JOIN LATERAL (SELECT queued + running > 0 AND control = 'active' AS live) AS standing"
    " LEFT JOIN LATERAL (SELECT *, date_part('epoch', now() - at) AS seconds FROM milestones"
    "                    WHERE live AND campaign_id = chosen.id AND at < now() - interval '1 s'"
    "                      AND (number = 0 OR at < now() - interval '60 s')"
    "                    ORDER BY number DESC LIMIT 1) AS since ON true"
    " ORDER BY chosen.id";

bool campaigns_fail_absent(const char *name, struct shoal_error *error)
{
    return shoal_fail(error, "there is no campaign named \"%s\"; shoal status lists them", name);
}

cJSON *campaigns_find(struct store *store, const char *name, struct shoal_error *error)
{
    cJSON *status = store_row(store, status_sql, PARAMETERS(name), error);
    obstacles_add(status);
    return status;
}

cJSON *campaigns_status(struct store *store, const char *name, struct shoal_error *error)
{
    g_autoptr(cJSON) status = campaigns_find(store, name, error);
    return status && (json_get(status, "name") || campaigns_fail_absent(name, error)) ? g_steal_pointer(&status) : NULL;
}

cJSON *campaigns_list(struct store *store, struct shoal_error *error)
{
    cJSON *campaigns = store_rows(store, status_sql, PARAMETERS(NULL), error);
    for (cJSON *status = campaigns ? campaigns->child : NULL; status; status = status->next)
        obstacles_add(status);
    return campaigns;
}

bool campaign_has_ended(const cJSON *status)
{
    const cJSON *jobs = json_get(status, "jobs");
    return json_number(jobs, "queued") + json_number(jobs, "running") == 0;
}

double campaign_idle_s(const cJSON *status)
{
    return MAX((double)g_get_real_time() / G_USEC_PER_SEC - json_number(status, "changed_at"), 0);
}

bool campaign_is_stalled(const cJSON *status)
{
    return campaign_idle_s(status) > 300 && json_number(json_get(status, "jobs"), "running") > 0;
}
