#include "coordinator/store/control.h"

#include "coordinator/store/campaigns.h"
#include "coordinator/store/fleet.h"
#include "coordinator/store/kernels.h"
#include "coordinator/store/setbacks.h"
#include "coordinator/store/sources.h"

/* Gives {name, kind, id, control, jobs: those that have not ended}, and locks the campaign. */
static cJSON *find(struct store *store, const char *name, struct shoal_error *error)
{
    static const char sql[] = "SELECT name, kind, id::text, control,"
                              "       (SELECT sum(queued + running) FROM tallies WHERE campaign_id = id) AS jobs"
                              " FROM campaigns JOIN sources USING (id) WHERE name = $1 FOR NO KEY UPDATE OF campaigns";
    g_autoptr(cJSON) campaign = store_row(store, sql, PARAMETERS(name), error);
    return campaign && (json_get(campaign, "id") || campaigns_fail_absent(name, error)) ? g_steal_pointer(&campaign)
                                                                                        : NULL;
}

static cJSON *begin_and_find(struct store *store, const char *name, struct shoal_error *error)
{
    return store_begin(store, error) ? find(store, name, error) : NULL;
}

/* Begins a transaction in which the fleet stands still. */
static cJSON *find_and_halt(struct store *store, const char *name, struct shoal_error *error)
{
    g_autoptr(cJSON) locked = begin_and_find(store, name, error);
    return locked && fleet_halt(store, error) ? find(store, name, error) : NULL;
}

static bool check_not_cancelled(const cJSON *campaign, struct shoal_error *error)
{
    return !g_str_equal(json_text(campaign, "control"), "cancelled") ||
           shoal_fail(error, "campaign %s was cancelled: submit it under another name, which reuses its work",
                      json_text(campaign, "name"));
}

static bool apply(struct store *store, const cJSON *campaign, const char *control, struct shoal_error *error)
{
    static const char sql[] = "WITH changed AS (UPDATE campaigns SET control = $2 WHERE id = $1),"
                              "     requeued AS (UPDATE jobs SET " JOB_QUEUED_AGAIN
                              "                  WHERE state = 'running' AND campaign_id = $1 AND $2 <> 'active')"
                              "SELECT pg_notify('shoal_work', '')";
    return store_run(store, sql, PARAMETERS(json_text(campaign, "id"), control), error);
}

static cJSON *outcome(const char *name, const char *counted, double count)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", name);
    cJSON_AddNumberToObject(object, counted, count);
    return object;
}

cJSON *control_set(struct store *store, const char *name, const char *control, struct shoal_error *error)
{
    g_autoptr(cJSON) campaign = find_and_halt(store, name, error);
    bool ended = json_number(campaign, "jobs") == 0;
    bool set = campaign && (g_str_equal(control, "cancelled") || check_not_cancelled(campaign, error)) &&
               (ended || apply(store, campaign, control, error));
    return store_end(store, set, error) ? outcome(name, "jobs", json_number(campaign, "jobs")) : NULL;
}

cJSON *control_retry(struct store *store, const char *name, struct shoal_error *error)
{
    static const char sql[] =
        "WITH retried AS ("
        "    UPDATE jobs SET " JOB_QUEUED_AGAIN ", doubted = false, retried = true, searched_s = 0"
        "    WHERE state = 'failed' AND campaign_id = $1 RETURNING id"
        "), unexplained AS (DELETE FROM reasons WHERE job_id IN (SELECT id FROM retried)),"
        "   forgiven AS (DELETE FROM setbacks WHERE job_id IN (SELECT id FROM retried))"
        "SELECT count(*) FROM retried";
    g_autoptr(cJSON) found = find_and_halt(store, name, error);
    if (!store_end(store,
                   found && check_not_cancelled(found, error) &&
                       setbacks_pardon(store, json_text(found, "id"), false, error),
                   error))
        return NULL;
    g_autoptr(cJSON) campaign = begin_and_find(store, name, error);
    g_autoptr(cJSON) retried = campaign && check_not_cancelled(campaign, error)
                                   ? store_row(store, sql, PARAMETERS(json_text(campaign, "id")), error)
                                   : NULL;
    return store_end(store, retried != NULL, error) ? outcome(name, "retried", json_number(retried, "count")) : NULL;
}

/* Gives the count of its jobs. The results are locked before the check, so nothing comes to need them after it. */
static cJSON *remove_campaign(struct store *store, const cJSON *campaign, struct shoal_error *error)
{
    static const char lock_sql[] = "SELECT count(*) FROM (SELECT FROM results JOIN source_results ON result_id = id"
                                   "                      WHERE source_id = $1 FOR UPDATE OF results) AS locked";
    static const char sql[] =
        "WITH own AS (DELETE FROM jobs WHERE campaign_id = $1 RETURNING id),"
        "     held AS (DELETE FROM source_results WHERE source_id = $1 RETURNING result_id,"
        "              EXISTS (SELECT FROM source_results AS other"
        "                      WHERE other.result_id = source_results.result_id AND other.source_id <> $1) AS shared),"
        "     results_gone AS (DELETE FROM results WHERE id IN (SELECT result_id FROM held WHERE NOT shared)),"
        "     results_kept AS (UPDATE results SET job_id = NULL WHERE id IN (SELECT result_id FROM held WHERE shared)"
        "                                                         AND job_id IN (SELECT id FROM own)),"
        "     trials_gone AS (DELETE FROM trials WHERE job_id IN (SELECT id FROM own)),"
        "     lessons_gone AS (DELETE FROM lessons WHERE campaign_id = $1),"
        "     standings_gone AS (DELETE FROM standings WHERE campaign_id = $1),"
        "     milestones_gone AS (DELETE FROM milestones WHERE campaign_id = $1),"
        "     reasons_gone AS (DELETE FROM reasons WHERE job_id IN (SELECT id FROM own)),"
        "     setbacks_gone AS (DELETE FROM setbacks WHERE job_id IN (SELECT id FROM own)),"
        "     unbased AS (UPDATE campaigns SET base_id = NULL WHERE base_id = $1),"
        "     pins_gone AS (DELETE FROM pins WHERE campaign_id = $1),"
        "     campaign_gone AS (DELETE FROM campaigns WHERE id = $1),"
        "     source_gone AS (DELETE FROM sources WHERE id = $1)"
        "SELECT count(*) FROM own";
    const struct parameters id = PARAMETERS(json_text(campaign, "id"));
    return store_run(store, lock_sql, id, error) && sources_check_unneeded(store, campaign, error) &&
                   kernels_release(store, json_text(campaign, "id"), error)
               ? store_row(store, sql, id, error)
               : NULL;
}

/* It is paused first, so that the fleet does not wait while a million rows go. */
cJSON *control_delete(struct store *store, const char *name, struct shoal_error *error)
{
    g_autoptr(cJSON) found = find_and_halt(store, name, error);
    bool active = json_number(found, "jobs") > 0 && g_str_equal(json_text(found, "control"), "active");
    bool paused = found && sources_check_unneeded(store, found, error) &&
                  (!active || apply(store, found, "paused", error)) &&
                  setbacks_pardon(store, json_text(found, "id"), true, error);
    if (!store_end(store, paused, error))
        return NULL;
    g_autoptr(cJSON) campaign = begin_and_find(store, name, error);
    g_autoptr(cJSON) removed = campaign ? remove_campaign(store, campaign, error) : NULL;
    return store_end(store, removed != NULL, error) ? outcome(name, "jobs", json_number(removed, "count")) : NULL;
}
