#include "coordinator/store/campaigns.h"

/* A job takes a fixed time to compile, and a time that grows with its cost to measure. So its weight is half its share
 * of the count and half its share of the cost. The ETA carries the pace so far over to the weight that is left. */
static const char status_sql[] =
    "SELECT sources.name,"
    "       CASE WHEN queued + running = 0 THEN CASE WHEN failed > 0 THEN 'failed' ELSE 'done' END"
    "            WHEN queued = total THEN 'queued' ELSE 'running' END AS state,"
    "       json_build_object('total', total, 'queued', queued, 'running', running, 'done', done,"
    "                         'unsupported', unsupported, 'failed', failed) AS jobs,"
    "       trials.count AS trials, trials.failed_count AS failed_trials, progress,"
    "       CASE WHEN queued + running = 0 THEN 0"
    "            WHEN timed_weight > 0 AND devices > 0 AND NOT stalled"
    "            THEN spent_s / timed_weight * (1 - progress) / least(devices, queued + running) END AS eta_s,"
    "       campaigns.search, campaigns.budget, campaigns.time_limit_s, campaigns.seed, campaigns.priority,"
    "       targets.list AS targets"
    " FROM campaigns JOIN sources USING (id),"
    " LATERAL ("
    "    SELECT count(*) AS total,"
    "           count(*) FILTER (WHERE state = 'queued') AS queued,"
    "           count(*) FILTER (WHERE state = 'running') AS running,"
    "           count(*) FILTER (WHERE state = 'done') AS done,"
    "           count(*) FILTER (WHERE state = 'unsupported') AS unsupported,"
    "           count(*) FILTER (WHERE state = 'failed') AS failed,"
    "           (sum(share) / count(*) + sum(share * (cost + 1)) / sum(cost + 1)) / 2 AS progress,"
    "           (sum(share) FILTER (WHERE timed) / count(*) +"
    "            sum(share * (cost + 1)) FILTER (WHERE timed) / sum(cost + 1)) / 2 AS timed_weight,"
    "           extract(epoch FROM sum(coalesce(ended_at, now()) - started_at) FILTER (WHERE timed)) AS spent_s"
    "    FROM (SELECT state, cost, started_at, ended_at, state IN ('running', 'done') AS timed,"
    "                 CASE state WHEN 'queued' THEN 0 WHEN 'running' THEN progress ELSE 1 END AS share"
    "          FROM jobs WHERE campaign_id = campaigns.id) AS job) AS counts,"
    " LATERAL ("
    "    SELECT count(*), count(*) FILTER (WHERE outcome <> 'ok') AS failed_count"
    "    FROM trials JOIN jobs ON jobs.id = trials.job_id WHERE campaign_id = campaigns.id) AS trials,"
    " LATERAL ("
    "    SELECT json_agg(pin ORDER BY pin.target) AS list, sum(pin.agents) AS devices,"
    "           bool_or(pin.queued > 0 AND pin.agents = 0) AS stalled FROM ("
    "        SELECT pins.target, pins.compiler, pins.solvers,"
    "               (SELECT count(*) FROM jobs"
    "                WHERE campaign_id = pins.campaign_id AND jobs.target = pins.target"
    "                  AND state = 'queued') AS queued,"
    "               (SELECT count(*) FROM matches JOIN connected_agents ON connected_agents.id = agent_id"
    "                WHERE campaign_id = pins.campaign_id AND matches.target = pins.target) AS agents,"
    "               (SELECT count(*) FROM connected_agents WHERE target = pins.target) AS agents_of_target"
    "        FROM pins WHERE campaign_id = campaigns.id) AS pin) AS targets"
    " WHERE sources.name = coalesce($1, sources.name) ORDER BY campaigns.id";

cJSON *campaigns_status(struct store *store, const char *name, struct shoal_error *error)
{
    g_autoptr(cJSON) status = store_row(store, status_sql, PARAMETERS(name), error);
    if (!status || json_get(status, "name"))
        return g_steal_pointer(&status);
    shoal_error_set(error, "there is no campaign named \"%s\"; shoal status lists them", name);
    return NULL;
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
    static const char sql[] = "SELECT problems.key, jobs.target, jobs.state, jobs.message"
                              " FROM jobs JOIN problems ON problems.id = jobs.problem_id"
                              " JOIN sources ON sources.id = jobs.campaign_id"
                              " WHERE sources.name = $1 AND jobs.state IN ('unsupported', 'failed')"
                              " ORDER BY jobs.target, jobs.position";
    return store_rows(store, sql, PARAMETERS(name), error);
}

cJSON *campaigns_retry(struct store *store, const char *name, struct shoal_error *error)
{
    static const char sql[] =
        "WITH retried AS ("
        "    UPDATE jobs SET state = 'queued', message = NULL, agent_id = NULL, token = NULL, started_at = NULL,"
        "                    ended_at = NULL, losses = 0"
        "    WHERE state = 'failed' AND campaign_id = (SELECT id FROM sources WHERE name = $1) RETURNING id"
        "), forgotten AS (DELETE FROM reasons WHERE job_id IN (SELECT id FROM retried))"
        "SELECT $1 AS name, count(*) AS retried FROM retried";
    g_autoptr(cJSON) status = campaigns_status(store, name, error);
    return status ? store_row(store, sql, PARAMETERS(name), error) : NULL;
}
