#include "coordinator/store/submit.h"

#include "coordinator/input/list_targets.h"
#include "coordinator/store/enqueue.h"
#include "coordinator/store/sources.h"

/* A submission as the parameters of its statements. */
struct texts {
    const char *name, *like_agent, *priority, *settings, *operators, *digest;
};

char *submission_digest(const struct submission *submission)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *settings = cJSON_PrintUnformatted(submission->settings);
    g_checksum_update(checksum, (const guchar *)settings, -1);
    for (guint i = 0; i < submission->problems->len; i++) {
        const struct listed_problem *listed = submission->problems->pdata[i];
        g_autofree char *line = g_strdup_printf("\n%s %" G_GINT64_FORMAT, listed->key, listed->occurrences);
        g_checksum_update(checksum, (const guchar *)line, -1);
        for (const GSList *target = listed->targets; target; target = target->next)
            g_checksum_update(checksum, target->data, (gssize)strlen(target->data) + 1);
        for (const GSList *range = listed->ranges; range; range = range->next) {
            char text[RANGE_TEXT_SIZE];
            range_write(range->data, true, text);
            g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
        }
    }
    return g_strdup(g_checksum_get_string(checksum));
}

/* Gives {id, created, control}. A concurrent submission under the same name waits at the insert. MIOpen's agents need
 * have no operator and no solver: what the driver does not take is a job's outcome. */
static cJSON *find_or_create(struct store *store, const struct texts *texts, struct shoal_error *error)
{
    static const char create_sql[] =
        "WITH source AS (INSERT INTO sources (name, kind) VALUES ($1, 'campaign') ON CONFLICT DO NOTHING RETURNING id)"
        "INSERT INTO campaigns (id, digest, priority, operators, search, budget, time_limit_s, seed, solvers, force,"
        "                       base_id, max_workspace, deterministic, cache_mode, engine, miopen_solvers)"
        " SELECT source.id, $2, coalesce($3, 0), CASE engine WHEN 'miopen' THEN '[]' ELSE $5::jsonb END, search,"
        "        budget, time_limit_s, seed, CASE engine WHEN 'miopen' THEN '[]' ELSE solvers END, force IS TRUE,"
        "        (SELECT id FROM sources WHERE name = base), max_workspace, deterministic IS TRUE,"
        "        coalesce(cache_mode, 'warm'), coalesce(engine, 'shoal'), CASE engine WHEN 'miopen' THEN solvers END"
        " FROM source, jsonb_to_record($4) AS settings (search text, budget integer, time_limit_s double precision,"
        "                                               seed bigint, solvers jsonb, force boolean, base text,"
        "                                               max_workspace bigint, deterministic boolean, cache_mode text,"
        "                                               engine text)"
        " RETURNING id::text, true AS created, control";
    static const char find_sql[] = "UPDATE campaigns SET priority = coalesce($3, priority) FROM sources"
                                   " WHERE sources.id = campaigns.id AND name = $1 AND digest = $2"
                                   " RETURNING campaigns.id::text, false AS created, control";
    g_autoptr(cJSON) created =
        store_row(store, create_sql,
                  PARAMETERS(texts->name, texts->digest, texts->priority, texts->settings, texts->operators), error);
    if (!created || json_get(created, "id"))
        return g_steal_pointer(&created);
    g_autoptr(cJSON) found = store_row(store, find_sql, PARAMETERS(texts->name, texts->digest, texts->priority), error);
    if (!found || (json_get(found, "id") && !g_str_equal(json_text(found, "control"), "cancelled")))
        return g_steal_pointer(&found);
    g_autoptr(cJSON) holder =
        store_row(store, "SELECT kind FROM sources WHERE name = $1", PARAMETERS(texts->name), error);
    if (!json_get(holder, "kind")) /* it has just been deleted */
        return holder ? find_or_create(store, texts, error) : NULL;
    shoal_error_set(error, "the name \"%s\" is taken by %s: give another --name", texts->name,
                    !source_is(holder, "campaign") ? source_kind_with_article(holder)
                    : json_get(found, "id")        ? "a campaign that was cancelled"
                                                   : "a campaign with other problems or options");
    return NULL;
}

/* One row for each target, with what its connected agents could be pinned to. */
static const char offers_sql[] =
    "WITH agent AS ("
    "    SELECT agent.name, agent.target, agent.compiler, agent.operators @> campaigns.operators AS able,"
    "           CASE WHEN agent.operators @> campaigns.operators"
    "                THEN solvers_asked(agent.solvers, campaigns.solvers) END AS solvers,"
    "           agent.solvers AS offered, campaigns.solvers AS asked"
    "    FROM measuring_agents AS agent, campaigns WHERE campaigns.id = $1 AND agent.name = coalesce($3, agent.name)"
    "      AND agent.engine = campaigns.engine"
    "), wanted AS ("
    "    SELECT jsonb_array_elements_text($2) AS target UNION SELECT target FROM agent WHERE $4"
    ")"
    "SELECT wanted.target, count(agent.name) AS agents, bool_or(able) AS able,"
    "       count(DISTINCT (compiler, solvers)) FILTER (WHERE solvers IS NOT NULL) AS kinds,"
    "       min(compiler) FILTER (WHERE solvers IS NOT NULL) AS compiler, min(solvers::text) AS solvers,"
    "       (SELECT string_agg(name, ', ' ORDER BY name) FROM ("
    "            SELECT min(name) AS name FROM agent AS kind WHERE kind.target = wanted.target AND solvers IS NOT NULL"
    "            GROUP BY compiler, solvers) AS examples) AS names, min(asked::text) AS asked,"
    "       min((SELECT string_agg(name, ', ' ORDER BY name) FROM jsonb_object_keys(offered) AS name)) AS offered,"
    "       EXISTS (SELECT FROM pins WHERE campaign_id = $1 AND pins.target = wanted.target) AS present"
    " FROM wanted LEFT JOIN agent USING (target) GROUP BY wanted.target ORDER BY wanted.target";

static bool add_pin(struct store *store, const char *campaign, const cJSON *offer, struct shoal_error *error)
{
    const char *target = json_text(offer, "target");
    bool pinned = json_number(offer, "kinds") > 0;

    if (json_number(offer, "kinds") > 1)
        return shoal_fail(error,
                          "the agents for %s differ in their solvers or compiler: choose one of %s with --like-agent",
                          target, json_text(offer, "names"));
    if (json_number(offer, "agents") > 0 && !json_flag(offer, "able"))
        return shoal_fail(error, "every agent for %s lacks an operator of these problems: give them the same --plugin",
                          target);
    if (!pinned && json_number(offer, "agents") > 0)
        return shoal_fail(error, "no agent for %s has all of the solvers %s; there are: %s", target,
                          json_text(offer, "asked"), json_text(offer, "offered"));
    return store_run(store, "INSERT INTO pins (campaign_id, target, compiler, solvers) VALUES ($1, $2, $3, $4)",
                     PARAMETERS(campaign, target, pinned ? json_text(offer, "compiler") : NULL,
                                pinned ? json_text(offer, "solvers") : NULL),
                     error);
}

/* For a message that says which agents are missing. */
static const char *of_engine(const cJSON *settings)
{
    return json_get(settings, "engine") ? " with --miopen-driver" : "";
}

static bool check_like_agent(struct store *store, const char *name, const cJSON *settings, struct shoal_error *error)
{
    static const char sql[] = "SELECT name FROM measuring_agents WHERE name = $1 AND engine = coalesce($2, 'shoal')";
    if (!name)
        return true;
    g_autoptr(cJSON) agent =
        store_row(store, sql, PARAMETERS(name, cJSON_GetStringValue(json_get(settings, "engine"))), error);
    return agent && (json_get(agent, "name") ||
                     shoal_fail(error, "no agent named \"%s\" is connected%s", name, of_engine(settings)));
}

static bool check_base(struct store *store, const cJSON *settings, struct shoal_error *error)
{
    const char *name = json_text(settings, "base");
    if (!json_get(settings, "base"))
        return true;
    g_autoptr(cJSON) base =
        store_row(store, "SELECT name FROM sources WHERE name = $1 FOR KEY SHARE", PARAMETERS(name), error);
    return base && (json_get(base, "name") ||
                    shoal_fail(error, "--base: there is no source named \"%s\"; shoal sources lists them", name));
}

static bool add_targets(struct store *store, const struct submission *submission, const struct texts *texts,
                        const cJSON *campaign, struct shoal_error *error)
{
    const char *id = json_text(campaign, "id");
    bool chosen = submission->targets || texts->like_agent;
    g_autoptr(cJSON) targets = chosen ? json_strings(submission->targets) : list_targets_named(submission->problems);
    g_autofree char *wanted = cJSON_PrintUnformatted(targets);
    const char *connected_too = !submission->targets && (chosen || list_targets_any(submission->problems)) ? "t" : "f";
    g_autoptr(cJSON) offers =
        store_rows(store, offers_sql, PARAMETERS(id, wanted, texts->like_agent, connected_too), error);
    if (!offers)
        return false;
    if (!offers->child && json_flag(campaign, "created"))
        return shoal_fail(error, "no agent is connected%s, so name the target with --target, such as %s",
                          of_engine(submission->settings),
                          json_get(submission->settings, "engine") ? "gfx90a68" : "sm90_132 or cpu-avx2");
    if (offers->child && !list_targets_narrow(submission->problems, offers, submission->targets != NULL, error))
        return false;
    g_autoptr(cJSON) added = cJSON_CreateArray();
    for (const cJSON *offer = offers->child; offer; offer = offer->next) {
        if (json_flag(offer, "present"))
            continue;
        if (!add_pin(store, id, offer, error))
            return false;
        cJSON_AddItemToArray(added, cJSON_CreateString(json_text(offer, "target")));
    }
    return !added->child || enqueue(store, id, added, submission->problems, error);
}

static cJSON *submit_within(struct store *store, const struct submission *submission, const struct texts *texts,
                            struct shoal_error *error)
{
    static const char pins_sql[] =
        "SELECT target, queued + running + done + unsupported + failed AS jobs, compiler, solvers"
        " FROM pins JOIN totals USING (campaign_id, target) WHERE campaign_id = $1 ORDER BY target";
    if (!check_like_agent(store, texts->like_agent, submission->settings, error) ||
        !check_base(store, submission->settings, error))
        return NULL;
    g_autoptr(cJSON) campaign = find_or_create(store, texts, error);
    if (!campaign || !add_targets(store, submission, texts, campaign, error))
        return NULL;
    cJSON *targets = store_rows(store, pins_sql, PARAMETERS(json_text(campaign, "id")), error);
    if (!targets)
        return NULL;
    json_add_text(campaign, "name", texts->name);
    cJSON_AddItemToObject(campaign, "targets", targets);
    return g_steal_pointer(&campaign);
}

/* As JSON. Free it with g_free. */
static char *operator_names(const GPtrArray *problems)
{
    g_autoptr(GPtrArray) operators = g_ptr_array_new();
    for (guint i = 0; i < problems->len; i++) {
        const struct shoal_description *description = ((const struct listed_problem *)problems->pdata[i])->description;
        if (!g_ptr_array_find(operators, description->name, NULL))
            g_ptr_array_add(operators, (char *)description->name);
    }
    g_ptr_array_add(operators, NULL);
    g_autoptr(cJSON) names = json_strings((char **)operators->pdata);
    return cJSON_PrintUnformatted(names);
}

cJSON *submit(struct store *store, const struct submission *submission, struct shoal_error *error)
{
    g_autofree char *settings = cJSON_PrintUnformatted(submission->settings);
    g_autofree char *digest = submission_digest(submission);
    g_autofree char *operators = operator_names(submission->problems);
    const struct texts texts = {
        submission->name, submission->like_agent, submission->priority, settings, operators, digest};
    if (!store_begin(store, error))
        return NULL;
    g_autoptr(cJSON) campaign = submit_within(store, submission, &texts, error);
    return store_end(store, campaign != NULL, error) ? g_steal_pointer(&campaign) : NULL;
}
