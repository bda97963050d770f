#include "coordinator/store/devices.h"

/* A goodbye renews the lease first, so only silence ends an agent after its lease. That of a `shoal tune` is not
 * missed. */
cJSON *devices_list(struct store *store, struct shoal_error *error)
{
    static const char sql[] =
        "WITH recent AS ("
        "    SELECT *, expires_at < coalesce(left_at, now()) AS silent,"
        "           max(joined_at) OVER (PARTITION BY name, device, engine) > heard_at AS replaced"
        "    FROM (SELECT id, name, device, target, model, engine, drained, builder, quarantine, tether, joined_at,"
        "                 heard_at, expires_at, left_at, measured_s, failed_trials"
        "          FROM agents WHERE left_at IS NULL OR left_at > now() - interval '1 day') AS agents"
        ")"
        "SELECT agent.name, device, agent.target, model, engine,"
        "       CASE WHEN silent THEN 'silent' WHEN drained THEN 'draining' WHEN builder THEN 'builder'"
        "            WHEN quarantine IS NOT NULL THEN 'quarantined' WHEN jobs.id IS NULL THEN 'idle' ELSE 'busy'"
        "       END AS state, quarantine AS cause,"
        "       (SELECT name FROM sources WHERE id = campaign_id) AS campaign,"
        "       (SELECT key FROM problems WHERE id = problem_id), date_part('epoch', now() - started_at) AS job_s,"
        "       greatest(date_part('epoch', now() - heard_at), 0) AS silent_s,"
        "       CASE WHEN heard_at > joined_at AND NOT builder"
        "            THEN least(1, measured_s / date_part('epoch', heard_at - joined_at)) END AS measuring,"
        "       failed_trials, (SELECT count(*) FROM setbacks WHERE agent_id = agent.id) AS setbacks"
        " FROM recent AS agent LEFT JOIN jobs ON jobs.agent_id = agent.id AND jobs.state = 'running'"
        " WHERE CASE WHEN silent THEN tether IS NULL AND NOT (replaced OR drained)"
        "                             AND heard_at > now() - interval '1 day'"
        "            ELSE left_at IS NULL AND (tether IS NULL OR agent.id NOT IN (SELECT id FROM untethered_agents))"
        "       END"
        " ORDER BY NOT silent, quarantine IS NULL, agent.name, device, engine";
    return store_rows(store, sql, NO_PARAMETERS, error);
}

cJSON *devices_by_state(const cJSON *devices)
{
    static const char *const states[] = {"busy", "idle", "builder", "draining", "quarantined", "silent"};
    cJSON *counts = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        int count = 0;
        for (const cJSON *device = devices->child; device; device = device->next)
            count += g_str_equal(json_text(device, "state"), states[i]);
        cJSON_AddNumberToObject(counts, states[i], count);
    }
    return counts;
}
