#include "coordinator/store/assign.h"

#include "coordinator/input/command_writer.h"
#include "core/conv.h"
#include "core/problem.h"

/* The fields of a job's message that all jobs of an offer share. */
static const char settings_sql[] =
    "SELECT sources.name AS campaign, target, engine,"
    "       coalesce(miopen_solvers, to_jsonb(ARRAY(SELECT jsonb_object_keys(matches.solvers) ORDER BY 1))) AS solvers,"
    "       search, seed::text, budget, time_limit_s, max_workspace::text, deterministic,"
    "       cache_mode,"
    "       base_id IS NOT NULL OR EXISTS (SELECT FROM ranges WHERE ranges.campaign_id = $1) AS based"
    " FROM matches JOIN campaigns ON campaigns.id = campaign_id JOIN sources ON sources.id = campaign_id"
    " WHERE campaign_id = $1 AND target = $2 AND agent_id = $3";

#define JOB_FIELDS "jobs.id::text, jobs.token::text, (SELECT key FROM problems WHERE id = problem_id), jobs.searched_s"

static void add_command(cJSON *job)
{
    const char *key = json_text(job, "key");
    struct problem problem;
    struct shoal_error reason = {"it runs only convolutions"};
    bool read = problem_belongs(&conv_description, key) && problem_read(&conv_description, key, &problem, &reason);
    g_autofree char *line = read ? command_write((const void *)problem.data, &reason) : NULL;
    g_auto(GStrv) words = line ? g_strsplit(line, " ", -1) : NULL;
    if (words)
        cJSON_AddItemToObject(job, "command", json_strings(words + 1));
    else
        json_add_text(job, "inexpressible", reason.text);
}

/* Takes the rows. Each has JOB_FIELDS, "history" and the number of its call. */
static bool deliver(struct store *store, const cJSON *offer, const GPtrArray *calls, cJSON *rows,
                    struct shoal_error *error)
{
    g_autoptr(cJSON) jobs = rows;
    if (!jobs || !jobs->child)
        return jobs != NULL;
    const char *agent = call_of(calls, jobs->child)->agent;
    g_autoptr(cJSON) settings = store_row(
        store, settings_sql, PARAMETERS(json_text(offer, "campaign"), json_text(offer, "target"), agent), error);
    if (!settings)
        return false;
    bool based = json_flag(settings, "based");
    bool miopen = g_str_equal(json_text(settings, "engine"), "miopen");
    cJSON_DeleteItemFromObjectCaseSensitive(settings, "based");
    cJSON_DeleteItemFromObjectCaseSensitive(settings, "engine");
    for (cJSON *job = NULL; (job = cJSON_DetachItemFromArray(jobs, 0));) {
        cJSON_AddItemToObject(call_of(calls, job)->reply, "job", job);
        cJSON_DeleteItemFromObjectCaseSensitive(job, "n");
        if (miopen)
            add_command(job);
        if (based)
            cJSON_ReplaceItemInObjectCaseSensitive(job, "history", cJSON_CreateTrue());
        for (const cJSON *setting = settings->child; setting; setting = setting->next)
            cJSON_AddItemToObject(job, setting->string, cJSON_Duplicate(setting, true));
    }
    return true;
}

bool assign_held(struct store *store, const GPtrArray *calls, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT campaign_id::text AS campaign, target, json_agg(job) AS jobs"
        " FROM unnest($1::text[]) WITH ORDINALITY AS caller (agent, n),"
        " LATERAL (SELECT * FROM jobs WHERE agent_id = agent::uuid AND state = 'running' LIMIT 1) AS jobs,"
        " LATERAL (SELECT n, " JOB_FIELDS ", true AS history) AS job"
        " GROUP BY campaign_id, target";
    g_autoptr(columns_t) agents = calls_agents(calls);
    g_autoptr(cJSON) offers = store_rows_of(store, sql, NO_PARAMETERS, agents, error);
    cJSON *offer = NULL;
    cJSON_ArrayForEach (offer, offers)
        if (!deliver(store, offer, calls, cJSON_DetachItemFromObjectCaseSensitive(offer, "jobs"), error))
            return false;
    return offers != NULL;
}

/* Follows a WITH clause named `next`, of (id, agent, n, history). */
#define LEASE_NEXT                                                                                                     \
    "UPDATE jobs SET state = 'running', agent_id = next.agent::uuid, token = nextval('lease_tokens'),"                 \
    "                started_at = now(), progress = 0, doubted = false"                                                \
    " FROM next WHERE jobs.id = next.id RETURNING next.n, " JOB_FIELDS ", next.history"

/* In these, $1 is the campaign and $2 the target. The last needs a row `job`, joined with TWINS. */
#define IS_IN_QUEUE "campaign_id = $1 AND target = $2 AND state = 'queued' AND NOT doubted"
#define TWINS                                                                                                          \
    "LATERAL (SELECT count(*) > 0 AS exist, bool_or(state = 'running') AS running"                                     \
    "         FROM jobs WHERE problem_id = job.problem_id AND target = $2 AND campaign_id <> $1) AS twins"
#define MAY_HAVE_HISTORY                                                                                               \
    "twins.exist OR job.advanced_at IS NOT NULL OR"                                                                    \
    " (SELECT true FROM results WHERE problem_id = job.problem_id AND target = $2 LIMIT 1) IS TRUE"

static const char queued_sql[] =
    "WITH free AS ("
    "    SELECT job.id, queue_cost, " MAY_HAVE_HISTORY " AS history FROM jobs AS job, " TWINS " WHERE " IS_IN_QUEUE
    "      AND CASE WHEN twins.running THEN NOT awaits_twin(job, ($3::text[])[1]::uuid) ELSE true END"
    "    ORDER BY -queue_cost, id LIMIT cardinality($3::text[]) FOR NO KEY UPDATE OF job SKIP LOCKED"
    "), next AS ("
    "    SELECT * FROM (SELECT id, history, row_number() OVER (ORDER BY -queue_cost, id) AS n FROM free) AS numbered"
    "    JOIN unnest($3::text[]) WITH ORDINALITY AS caller (agent, n) USING (n)"
    ")" LEASE_NEXT;

/* A job that failed goes to a witness while there is one. A job that two agents died with shares no host with another
 * such job, so that an innocent one is not there for the third death. */
static const char doubted_sql[] =
    "WITH next AS ("
    "    SELECT job.id, caller.*, true AS history"
    "    FROM (SELECT id, cost FROM jobs WHERE campaign_id = $1 AND target = $2 AND state = 'queued' AND doubted"
    "          ORDER BY -cost, id LIMIT 100 FOR NO KEY UPDATE SKIP LOCKED) AS job,"
    "    LATERAL (SELECT ARRAY(SELECT agent_id FROM witnesses WHERE job_id = job.id) AS witnesses,"
    "                    EXISTS (SELECT FROM setbacks WHERE job_id = job.id AND kind IN ('silent', 'sick')) AS deadly"
    "             OFFSET 0) AS doubt,"
    "    LATERAL (SELECT agent, n FROM unnest($3::text[]) WITH ORDINALITY AS given (agent, n)"
    "             JOIN agents ON agents.id = agent::uuid"
    "             WHERE (agents.id = ANY (witnesses) OR witnesses = '{}') AND NOT (deadly AND agents.name IN ("
    "                 SELECT name FROM setbacks JOIN jobs ON jobs.id = job_id JOIN agents ON agents.id = jobs.agent_id"
    "                 WHERE state = 'running' AND kind IN ('silent', 'sick')"
    "                 GROUP BY name, job_id HAVING count(*) > 1))"
    "             LIMIT 1) AS caller"
    "    LIMIT 1"
    ")" LEASE_NEXT;

/* Leaves in `calls` those that still have no job. */
static bool lease(struct store *store, const char *sql, const cJSON *offer, GPtrArray *calls, struct shoal_error *error)
{
    g_autoptr(columns_t) agents = calls_agents(calls);
    cJSON *jobs =
        store_rows_of(store, sql, PARAMETERS(json_text(offer, "campaign"), json_text(offer, "target")), agents, error);
    if (!deliver(store, offer, calls, jobs, error))
        return false;
    for (guint i = calls->len; i-- > 0;)
        if (json_get(((const struct call *)calls->pdata[i])->reply, "job"))
            g_ptr_array_remove_index(calls, i);
    return true;
}

/* `*matching` is false if another coordinator has just pinned it to something else. */
static bool pin(struct store *store, const cJSON *offer, const char *agent, bool *matching, struct shoal_error *error)
{
    static const char pin_sql[] =
        "UPDATE pins SET compiler = agents.compiler, solvers = solvers_asked(agents.solvers, campaigns.solvers)"
        " FROM agents, campaigns"
        " WHERE (campaign_id, pins.target, campaigns.id, agents.id) = ($1, $2, $1, $3) AND pins.compiler IS NULL";
    const struct parameters parameters = PARAMETERS(json_text(offer, "campaign"), json_text(offer, "target"), agent);
    g_autoptr(cJSON) settings =
        store_run(store, pin_sql, parameters, error) ? store_rows(store, settings_sql, parameters, error) : NULL;
    *matching = settings && settings->child;
    return settings != NULL;
}

bool assign_queued(struct store *store, const cJSON *offer, const GPtrArray *calls, struct shoal_error *error)
{
    bool matching = json_flag(offer, "pinned");
    if (!matching && !pin(store, offer, ((const struct call *)calls->pdata[0])->agent, &matching, error))
        return false;
    if (!matching)
        return true;
    /* Twins must see each other's leases, so with several campaigns the coordinators take turns until they commit. */
    if (json_flag(offer, "rivalled") &&
        !store_run(store, "SELECT pg_advisory_xact_lock(hashtext('shoal twins'))", NO_PARAMETERS, error))
        return false;
    g_autoptr(GPtrArray) left = g_ptr_array_copy((GPtrArray *)calls, NULL, NULL);
    for (guint before = 0; json_flag(offer, "doubted") && before != left->len;) {
        before = left->len;
        if (!lease(store, doubted_sql, offer, left, error))
            return false;
    }
    return lease(store, queued_sql, offer, left, error);
}

/* `horizon` is how many of the first queued jobs may be given; NULL for all. */
static bool look_ahead(struct store *store, const cJSON *offer, const char *abilities, const char *horizon,
                       struct call *call, struct shoal_error *error)
{
    static const char sql[] =
        "WITH mark AS ("
        "    SELECT coalesce(min(queue_cost), 'Infinity') AS cost, coalesce(min(job_id), 0) AS job_id FROM build_marks"
        "    WHERE (campaign_id, target, abilities) = ($1, $2, $3)"
        "), next AS ("
        "    SELECT * FROM (SELECT * FROM jobs WHERE " IS_IN_QUEUE
        "                     AND (-queue_cost, id) > ((SELECT -cost FROM mark), (SELECT job_id FROM mark))"
        "                   ORDER BY -queue_cost, id LIMIT 1) AS job"
        "    WHERE $4::bigint IS NULL"
        "       OR id = ANY (ARRAY(SELECT id FROM jobs WHERE " IS_IN_QUEUE " ORDER BY -queue_cost, id LIMIT $4))"
        "), marked AS ("
        "    INSERT INTO build_marks SELECT $1, $2, $3, queue_cost, id, $4::bigint IS NULL FROM next"
        "    ON CONFLICT (campaign_id, target, abilities)"
        "    DO UPDATE SET queue_cost = excluded.queue_cost, job_id = excluded.job_id"
        ")"
        "SELECT 1 AS n, id::text, '0' AS token, (SELECT key FROM problems WHERE id = problem_id), searched_s,"
        "       " MAY_HAVE_HISTORY " AS history FROM next AS job, " TWINS;
    const struct parameters parameters =
        PARAMETERS(json_text(offer, "campaign"), json_text(offer, "target"), abilities, horizon);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_ptr_array_add(calls, call);
    return deliver(store, offer, calls, store_rows(store, sql, parameters, error), error);
}

bool assign_to_builder(struct store *store, const cJSON *offers, struct call *call, struct shoal_error *error)
{
    for (const cJSON *offer = offers->child; offer && !json_get(call->reply, "job"); offer = offer->next)
        if (!look_ahead(store, offer, json_text(call->caller, "abilities"), NULL, call, error))
            return false;
    return true;
}

bool assign_preview(struct store *store, struct call *call, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT campaign_id::text AS campaign, jobs.target, abilities,"
        "       (SELECT 64 + sum(running) FROM tallies"
        "        WHERE (campaign_id, target) = (jobs.campaign_id, jobs.target))::text AS horizon"
        " FROM jobs JOIN matches USING (campaign_id, target) JOIN campaigns ON campaigns.id = campaign_id"
        " JOIN agents ON agents.id = matches.agent_id WHERE jobs.id = $1 AND agents.id = $2 AND control = 'active'";
    g_autoptr(cJSON) offer = store_row(store, sql, PARAMETERS(json_text(call->message, "job"), call->agent), error);
    if (!json_get(offer, "campaign"))
        return offer != NULL;
    bool answered = look_ahead(store, offer, json_text(offer, "abilities"), json_text(offer, "horizon"), call, error);
    if (!json_get(json_get(call->reply, "job"), "campaign")) /* it has just been deleted */
        cJSON_DeleteItemFromObjectCaseSensitive(call->reply, "job");
    return answered;
}
