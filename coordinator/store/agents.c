#include "coordinator/store/agents.h"

/* Follows a WITH clause named `gone`. */
#define REQUEUE_JOBS_OF_GONE                                                                                           \
    "UPDATE jobs SET state = 'queued', agent_id = NULL, token = NULL, started_at = NULL, expires_at = NULL"            \
    " WHERE state = 'running' AND agent_id IN (SELECT id FROM gone)"

bool agents_greet(struct store *store, const struct terms *terms, const char *hello, struct shoal_error *error)
{
    static const char sql[] =
        "INSERT INTO agents (id, name, device, target, model, driver, compiler, solvers, operators, expires_at, tether)"
        " SELECT hello.*, now() + make_interval(secs => $2), CASE WHEN $3 THEN pg_backend_pid() END"
        " FROM jsonb_to_record($1) AS hello (agent uuid, name text, device text, target text, model text, driver text,"
        "                                    compiler text, solvers jsonb, operators jsonb)"
        " ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, tether = excluded.tether, left_at = NULL";
    return store_run(store, sql, PARAMETERS(hello, terms->lease_s, terms->tethered ? "t" : "f"), error);
}

bool agents_touch(struct store *store, const struct terms *terms, const char *agent, bool *known,
                  struct shoal_error *error)
{
    static const char sql[] = "UPDATE agents SET expires_at = now() + make_interval(secs => $2),"
                              "                  tether = CASE WHEN $3 THEN pg_backend_pid() END"
                              " WHERE id = $1 AND left_at IS NULL RETURNING true AS known";
    g_autoptr(cJSON) row = store_row(store, sql, PARAMETERS(agent, terms->lease_s, terms->tethered ? "t" : "f"), error);
    *known = json_flag(row, "known");
    return row != NULL;
}

bool agents_leave(struct store *store, const char *agent, struct shoal_error *error)
{
    static const char sql[] = "WITH gone AS (UPDATE agents SET left_at = now() WHERE id = $1 AND left_at IS NULL"
                              "              RETURNING id) " REQUEUE_JOBS_OF_GONE;
    return store_run(store, sql, PARAMETERS(agent), error);
}

bool agents_drop_untethered(struct store *store, struct shoal_error *error)
{
    static const char sql[] =
        "WITH gone AS (UPDATE agents SET left_at = now() WHERE id IN (SELECT id FROM untethered_agents)"
        "              RETURNING id) " REQUEUE_JOBS_OF_GONE;
    return store_run(store, sql, NO_PARAMETERS, error);
}

cJSON *agents_list(struct store *store, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT agent.name, agent.target, CASE WHEN jobs.id IS NULL THEN 'idle' ELSE 'busy' END AS state,"
        "       agent.device, agent.model, agent.driver, agent.compiler, agent.solvers,"
        "       sources.name AS campaign, problems.key"
        " FROM connected_agents AS agent"
        " LEFT JOIN jobs ON jobs.agent_id = agent.id AND jobs.state = 'running'"
        " LEFT JOIN sources ON sources.id = jobs.campaign_id"
        " LEFT JOIN problems ON problems.id = jobs.problem_id"
        " ORDER BY agent.name, agent.device";
    return store_rows(store, sql, NO_PARAMETERS, error);
}
