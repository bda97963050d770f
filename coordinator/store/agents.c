#include "coordinator/store/agents.h"

#include "coordinator/store/fleet.h"

bool agents_greet(struct store *store, const struct terms *terms, const struct call *hello, struct shoal_error *error)
{
    static const char sql[] =
        "WITH forgiven AS (UPDATE setbacks SET kind = 'returned' WHERE agent_id = $1 AND kind = 'silent')"
        "INSERT INTO agents AS own (id, expires_at, tether, access_token_id, builder,"
        "                           engine, name, device, target, model, driver, compiler, solvers, operators)"
        " SELECT $1, now() + make_interval(secs => $2), CASE WHEN $3 THEN pg_backend_pid() END, $4, $5,"
        "        coalesce($6::jsonb ->> 'engine', 'shoal'), hello.*"
        " FROM jsonb_to_record($6) AS hello (name text, device text, target text, model text, driver text,"
        "                                    compiler text, solvers jsonb, operators jsonb)"
        " ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, tether = excluded.tether, left_at = NULL,"
        "                                heard_at = now()"
        " RETURNING (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY probe_ms) FROM ("
        "     SELECT probe_ms FROM agents"
        "     WHERE (target, model, compiler) = (own.target, own.model, own.compiler) AND id <> own.id"
        "       AND probed_at IS NOT NULL ORDER BY probed_at DESC LIMIT 15) AS latest) AS probe_ms";
    bool builder = json_flag(hello->message, "builder");
    g_autofree char *text = cJSON_PrintUnformatted(hello->message);
    if (!builder && strchr(json_text(hello->message, "target"), '*'))
        return store_refuse(store, "only a builder has more than one target", error);
    g_autoptr(cJSON) peers = store_row(store, sql,
                                       PARAMETERS(hello->agent, terms->lease_s, terms->tethered ? "t" : "f",
                                                  hello->access_token_id, builder ? "t" : "f", text),
                                       error);
    if (json_get(peers, "probe_ms"))
        cJSON_AddNumberToObject(hello->reply, "probe_ms", json_number(peers, "probe_ms"));
    return peers != NULL;
}

cJSON *agents_touch(struct store *store, const struct terms *terms, const GPtrArray *calls, struct shoal_error *error)
{
    static const char sql[] =
        "UPDATE agents SET expires_at = now() + make_interval(secs => $1), heard_at = now(),"
        "                  measured_s = greatest(measured_s, measured),"
        "                  tether = CASE WHEN $2 THEN pg_backend_pid() END,"
        "                  probe_ms = CASE WHEN probe > 0 THEN probe ELSE probe_ms END,"
        "                  probed_at = coalesce(probed_at, CASE WHEN probe > 0 THEN now() END)"
        " FROM (SELECT id::uuid, probe, measured, n"
        "       FROM unnest($3::text[], $4::float8[], $5::float8[]) WITH ORDINALITY AS given (id, probe, measured, n)"
        "       ORDER BY id) AS caller"
        " WHERE agents.id = caller.id AND left_at IS NULL"
        " RETURNING n, abilities, builder, drained, proven AND strikes = 0 AS sound,"
        "           CASE WHEN resting_until > now() THEN quarantine END AS resting";
    g_autoptr(columns_t) agents = columns_new("tnn");
    for (guint i = 0; i < calls->len; i++) {
        const struct call *call = calls->pdata[i];
        columns_text(agents, call->agent);
        columns_number(agents, call->type == MESSAGE_FINISH ? json_number(call->message, "probe_ms") : 0);
        bool reports = call->type == MESSAGE_FINISH || call->type == MESSAGE_REPORT;
        columns_number(agents, reports ? json_number(call->message, "measured_s") : 0);
    }
    cJSON *rows = store_rows_of(store, sql, PARAMETERS(terms->lease_s, terms->tethered ? "t" : "f"), agents, error);
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, rows)
        call_of(calls, row)->caller = row;
    return rows;
}

bool agents_leave(struct store *store, const GPtrArray *goodbyes, struct shoal_error *error)
{
    static const char sql[] = "WITH gone AS (UPDATE agents SET left_at = now()"
                              "              WHERE id = ANY ($1::text[]::uuid[]) AND left_at IS NULL"
                              "              RETURNING id) " REQUEUE_JOBS_OF_GONE;
    g_autoptr(columns_t) agents = calls_agents(goodbyes);
    return store_run_of(store, sql, NO_PARAMETERS, agents, error);
}

bool agents_drop_untethered(struct store *store, struct shoal_error *error)
{
    static const char sql[] =
        "WITH gone AS (UPDATE agents SET left_at = now() WHERE id IN (SELECT id FROM untethered_agents)"
        "              RETURNING id) " REQUEUE_JOBS_OF_GONE;
    return store_run(store, sql, NO_PARAMETERS, error);
}

/* An agent counts until its silence has been noticed, so this works while no coordinator runs. */
cJSON *agents_drain(struct store *store, const char *name, struct shoal_error *error)
{
    static const char sql[] =
        "WITH gone AS (UPDATE agents SET drained = true WHERE name = $1 AND left_at IS NULL RETURNING id),"
        "     silent AS (UPDATE agents SET drained = true WHERE name = $1 AND expires_at < left_at AND NOT drained"
        "                RETURNING id),"
        "     requeued AS (" REQUEUE_JOBS_OF_GONE " RETURNING id)"
        "SELECT $1 AS name, (SELECT count(*) FROM gone) AS devices, (SELECT count(*) FROM requeued) AS jobs,"
        "       (SELECT count(*) FROM silent) AS silent"
        " FROM pg_notify('shoal_work', '')";
    g_autoptr(cJSON) outcome =
        store_begin(store, error) && fleet_halt(store, error) ? store_row(store, sql, PARAMETERS(name), error) : NULL;
    bool drained = outcome && (json_number(outcome, "devices") + json_number(outcome, "silent") > 0 ||
                               shoal_fail(error, "no agent named \"%s\" is connected; shoal agents lists them", name));
    return store_end(store, drained, error) ? g_steal_pointer(&outcome) : NULL;
}

cJSON *agents_list(struct store *store, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT agent.name, agent.target, agent.engine,"
        "       CASE WHEN drained THEN 'draining' WHEN builder THEN 'builder'"
        "            WHEN quarantine IS NOT NULL THEN 'quarantined' WHEN jobs.id IS NULL THEN 'idle' ELSE 'busy'"
        "       END AS state,"
        "       agent.quarantine AS cause, agent.device, agent.model, agent.driver, agent.compiler, agent.solvers,"
        "       sources.name AS campaign, problems.key"
        " FROM connected_agents AS agent"
        " LEFT JOIN jobs ON jobs.agent_id = agent.id AND jobs.state = 'running'"
        " LEFT JOIN sources ON sources.id = jobs.campaign_id"
        " LEFT JOIN problems ON problems.id = jobs.problem_id"
        " ORDER BY agent.name, agent.device, agent.engine";
    return store_rows(store, sql, NO_PARAMETERS, error);
}
