#include "coordinator/store/claims.h"

#include "coordinator/store/assign.h"

/* A campaign that a group of like devices could work on. */
struct offer {
    const cJSON *row;
    double priority, queued, running, last_token;
    GPtrArray *takers;
};

static const char offers_sql[] =
    "WITH open AS ("
    "    SELECT totals.*, priority, count(*) OVER (PARTITION BY target) > 1 AS rivalled"
    "    FROM totals JOIN campaigns ON campaigns.id = campaign_id WHERE queued + running > 0 AND control = 'active'"
    ")"
    "SELECT campaign_id::text AS campaign, target, pinned, rivalled, priority, queued, running, last_token,"
    "       EXISTS (SELECT FROM jobs WHERE campaign_id = open.campaign_id AND target = open.target"
    "                                  AND state = 'queued' AND doubted) AS doubted"
    " FROM open JOIN matches USING (campaign_id, target)"
    " WHERE agent_id = $1 AND campaign_id = coalesce($2, campaign_id) ORDER BY priority DESC, campaign_id, target";

static bool goes_before(const struct offer *a, const struct offer *b)
{
    if (a->priority != b->priority)
        return a->priority > b->priority;
    return a->running != b->running ? a->running < b->running : a->last_token < b->last_token;
}

/* Empties `waiting`. Those for whom no job is left drop out. */
static void share_out(GArray *offers, GPtrArray *waiting)
{
    for (guint i = 0; i < waiting->len; i++) {
        struct offer *best = NULL;
        for (guint j = 0; j < offers->len; j++) {
            struct offer *offer = &g_array_index(offers, struct offer, j);
            if (offer->queued > 0 && (!best || goes_before(offer, best)))
                best = offer;
        }
        if (!best)
            break;
        best->queued--;
        best->running++;
        g_ptr_array_add(best->takers, waiting->pdata[i]);
    }
    g_ptr_array_set_size(waiting, 0);
}

/* An offer can fall short, since jobs wait for their twins and other coordinators take some. Its takers then wait for
 * the next round. */
static bool take_up(struct store *store, struct offer *offer, GPtrArray *waiting, struct shoal_error *error)
{
    if (offer->takers->len > 0 && !assign_queued(store, offer->row, offer->takers, error))
        return false;
    for (guint i = 0; i < offer->takers->len; i++) {
        struct call *call = offer->takers->pdata[i];
        if (!json_get(call->reply, "job")) {
            offer->queued = 0;
            g_ptr_array_add(waiting, call);
        }
    }
    g_ptr_array_set_size(offer->takers, 0);
    return true;
}

static void clear_offer(void *offer)
{
    g_ptr_array_unref(((struct offer *)offer)->takers);
}

/* The group's devices have the same abilities. */
static bool answer_group(struct store *store, const struct terms *terms, GPtrArray *group, struct shoal_error *error)
{
    const struct call *first = group->pdata[0];
    g_autoptr(cJSON) rows = store_rows(store, offers_sql, PARAMETERS(first->agent, terms->campaign), error);
    if (!rows)
        return false;
    bool builders = json_flag(first->caller, "builder");
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint i = 0; i < group->len; i++) {
        struct call *call = group->pdata[i];
        if (builders && !assign_to_builder(store, rows, call, error))
            return false;
        cJSON_AddBoolToObject(call->reply, "idle", builders ? !json_get(call->reply, "job") : !rows->child);
        const cJSON *cause =
            call->quarantine ? json_get(call->quarantine, "quarantine") : json_get(call->caller, "resting");
        if (cause)
            json_add_text(call->reply, "quarantine", cJSON_GetStringValue(cause));
        else if (!builders && !json_get(call->reply, "job") && !json_flag(call->message, "busy"))
            g_ptr_array_add(waiting, call);
    }

    g_autoptr(GArray) offers = g_array_new(FALSE, FALSE, sizeof(struct offer));
    g_array_set_clear_func(offers, clear_offer);
    for (const cJSON *row = rows->child; row; row = row->next) {
        struct offer offer = {row,
                              json_number(row, "priority"),
                              json_number(row, "queued"),
                              json_number(row, "running"),
                              json_number(row, "last_token"),
                              g_ptr_array_new()};
        g_array_append_val(offers, offer);
    }
    while (waiting->len > 0) {
        share_out(offers, waiting);
        for (guint i = 0; i < offers->len; i++)
            if (!take_up(store, &g_array_index(offers, struct offer, i), waiting, error))
                return false;
    }
    return true;
}

bool claims_answer(struct store *store, const struct terms *terms, const GPtrArray *calls, struct shoal_error *error)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    for (guint i = 0; i < calls->len; i++) {
        struct call *call = calls->pdata[i];
        const char *abilities = json_text(call->caller, "abilities");
        cJSON_AddBoolToObject(call->reply, "known", call->caller != NULL);
        if (!call->caller || json_flag(call->caller, "drained")) {
            cJSON_AddFalseToObject(call->reply, "idle");
            cJSON_AddBoolToObject(call->reply, "drained", call->caller != NULL);
            continue;
        }
        if (!g_hash_table_contains(groups, abilities))
            g_hash_table_insert(groups, (char *)abilities, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, abilities), call);
        if (!call->jobless && !json_flag(call->message, "busy"))
            g_ptr_array_add(holders, call);
    }
    bool answered = assign_held(store, holders, error);
    GHashTableIter next;
    g_hash_table_iter_init(&next, groups);
    for (void *group = NULL; answered && g_hash_table_iter_next(&next, NULL, &group);)
        answered = answer_group(store, terms, group, error);
    return answered;
}
