#include "coordinator/store/setbacks.h"

#include "coordinator/store/fleet.h"

#define STRIKES "3"
#define DEATHS "3"
#define DEATHS_AMID_CHANCE "6"
#define LAPSES "10" /* a job that freezes its agents, who then come back, must end too */

/* Whether agents die by chance here: at least three of the last thousand leases, and one in a hundred, ran out on jobs
 * that were then done. Three deaths would befall an innocent job in such a fleet. Those who died with this job's own
 * agents do not count. */
#define CHANCE_IS_AT_WORK                                                                                              \
    "(SELECT count(*) >= greatest(3, least(jobs.token, 1000) / 100) FROM setbacks AS other"                            \
    " JOIN agents AS theirs ON theirs.id = other.agent_id"                                                             \
    " WHERE other.token > jobs.token - 1000 AND other.kind IN ('silent', 'returned')"                                  \
    "   AND (SELECT state FROM jobs WHERE id = other.job_id) = 'done' AND NOT EXISTS ("                                \
    "       SELECT FROM setbacks JOIN agents ON agents.id = agent_id WHERE job_id = jobs.id AND name = theirs.name"    \
    "          AND expires_at - theirs.expires_at BETWEEN '-5 s' AND '5 s'))"

/* Takes back the jobs of the devices $1, whose setbacks have been noted. The devices of one host fall sick together, so
 * they count as one. */
static const char take_back_sql[] =
    "WITH lost AS MATERIALIZED ("
    "    SELECT jobs.id, problems.key, own.name AS agent, record.*,"
    "           CASE WHEN deaths >= " DEATHS_AMID_CHANCE " OR lapses >= " LAPSES " THEN true"
    "                WHEN deaths >= " DEATHS " THEN NOT " CHANCE_IS_AT_WORK " ELSE false END AS over"
    "    FROM unnest($1::text[]) AS given (agent) JOIN agents AS own ON own.id = agent::uuid,"
    "    LATERAL (SELECT * FROM jobs WHERE agent_id = own.id AND state = 'running' LIMIT 1) AS jobs"
    "    JOIN problems ON problems.id = jobs.problem_id,"
    "    LATERAL (SELECT count(*) FILTER (WHERE kind = 'silent') +"
    "                    count(DISTINCT name) FILTER (WHERE kind = 'sick') AS deaths, count(*) AS lapses,"
    "                    string_agg(format('%s (%s) %s', name, device, left(cause, 500)), '; ' ORDER BY token)"
    "                    AS causes"
    "             FROM setbacks JOIN agents ON agents.id = setbacks.agent_id"
    "             WHERE job_id = jobs.id AND kind IN ('silent', 'returned', 'sick')) AS record"
    ")"
    "UPDATE jobs SET state = CASE WHEN over THEN 'failed' ELSE 'queued' END, ended_at = CASE WHEN over THEN now() END,"
    "                message = CASE WHEN over"
    "                          THEN format('%s agents were lost while running it: %s', lapses, causes) END,"
    "                doubted = deaths > 1 OR EXISTS (SELECT FROM setbacks WHERE job_id = jobs.id"
    "                                                                       AND kind IN ('failed', 'unfit')),"
    "                agent_id = NULL, token = NULL, started_at = NULL"
    " FROM lost WHERE jobs.id = lost.id RETURNING lost.key, lost.agent, jobs.state";

/* A job that kills its agents does so again within moments of going on from its trials. One that got well beyond that,
 * with trials that the next lease will go on from, is only long, and its earlier losses were chance. */
static const char silence_sql[] =
    "WITH silent AS ("
    "    UPDATE agents SET left_at = now()"
    "    WHERE id IN (SELECT id FROM agents WHERE left_at IS NULL AND expires_at < now() FOR NO KEY UPDATE SKIP LOCKED)"
    "    RETURNING id"
    "), lost AS ("
    "    SELECT jobs.* FROM silent,"
    "    LATERAL (SELECT * FROM jobs WHERE agent_id = silent.id AND state = 'running' LIMIT 1) AS jobs"
    "), forgotten AS ("
    "    DELETE FROM setbacks USING lost"
    "    WHERE job_id = lost.id AND kind IN ('silent', 'returned') AND advanced_at > started_at + interval '10 s'"
    "      AND EXISTS (SELECT FROM trials WHERE job_id = lost.id AND token = lost.token"
    "                                       AND outcome IN ('ok', 'too_slow'))"
    ")"
    "INSERT INTO setbacks SELECT id, token, agent_id, 'silent', 'fell silent' FROM lost RETURNING agent_id AS agent";

cJSON *setbacks_expire(struct store *store, struct shoal_error *error)
{
    g_autoptr(cJSON) silent = store_rows(store, silence_sql, NO_PARAMETERS, error);
    g_autoptr(columns_t) agents = columns_new("t");
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, silent)
        columns_members(agents, row, "agent", NULL);
    return silent ? store_rows_of(store, take_back_sql, NO_PARAMETERS, agents, error) : NULL;
}

/* The rest is one lease, $2, and doubles with each strike. */
#define REST_UNTIL(most_doublings)                                                                                     \
    "now() + make_interval(secs => $2 * 2 ^ least(greatest(strikes + 1 - " STRIKES ", 0), " most_doublings "))"
#define REST REST_UNTIL("6")
#define REST_IF_OTHERS_EXIST REST_UNTIL("6 * exist::int")

bool setbacks_sick(struct store *store, const struct terms *terms, struct call *sick, struct shoal_error *error)
{
    /* Only a device that was sound until this job is evidence against the job. */
    static const char sql[] =
        "WITH job AS ("
        "    SELECT jobs.id, token, agent_id, proven AND strikes = 0 AS sound"
        "    FROM jobs JOIN agents ON agents.id = agent_id"
        "    WHERE (agent_id, jobs.id, token) = ($1, $3, $4) AND ended_at IS NULL"
        "), noted AS (INSERT INTO setbacks SELECT id, token, agent_id, 'sick', 'broke: ' || $5 FROM job WHERE sound)"
        "UPDATE agents SET strikes = greatest(strikes + 1, " STRIKES "), quarantine = $5, resting_until = " REST
        " WHERE id = (SELECT agent_id FROM job) RETURNING name, device, quarantine";
    const cJSON *message = sick->message;
    g_autoptr(cJSON) device = store_row(store, sql,
                                        PARAMETERS(sick->agent, terms->lease_s, json_text(message, "job"),
                                                   json_text(message, "token"), json_text(message, "cause")),
                                        error);
    if (!json_get(device, "quarantine"))
        return device != NULL;
    sick->quarantine = g_steal_pointer(&device);
    g_autoptr(columns_t) agents = columns_new("t");
    columns_text(agents, sick->agent);
    return store_run_of(store, take_back_sql, NO_PARAMETERS, agents, error);
}

/* The assignments that take back `pardoned.count` strikes, and the quarantine with them if too few are left. */
#define STRIKES_TAKEN_BACK                                                                                             \
    "strikes = greatest(strikes - pardoned.count, 0),"                                                                 \
    " quarantine = CASE WHEN strikes - pardoned.count >= " STRIKES " THEN quarantine END,"                             \
    " resting_until = CASE WHEN strikes - pardoned.count >= " STRIKES " THEN resting_until END"

/* A device that fails a job after another clears that other of it, and gets no strike itself. */
static const char note_sql[] =
    "WITH earlier AS ("
    "    SELECT agent_id, kind FROM setbacks WHERE job_id = $2 AND kind IN ('failed', 'unfit') AND agent_id <> $1"
    "), cleared AS ("
    "    UPDATE agents SET " STRIKES_TAKEN_BACK " FROM (SELECT 1 AS count) AS pardoned"
    "    WHERE id IN (SELECT agent_id FROM earlier WHERE kind = 'failed') AND strikes > 0"
    ")"
    "INSERT INTO setbacks VALUES ($2, $3, $1, CASE WHEN $4 THEN 'failed' ELSE 'unfit' END, $5)"
    " RETURNING $4 AND NOT EXISTS (SELECT FROM earlier) AS strike";

/* With no other device there, the fault may as well be the campaign's, so the rests stay short. `shoal tune` has nobody
 * to wait for, and keeps its last device. */
static const char strike_sql[] =
    "WITH others AS (SELECT EXISTS (SELECT FROM witnesses WHERE job_id = $3) AS exist),"
    "     verdict AS (SELECT strikes + 1 >= " STRIKES " AND (exist OR tether IS NULL) AS out, exist"
    "                 FROM agents, others WHERE id = $1)"
    "UPDATE agents SET strikes = strikes + 1,"
    "                  quarantine = CASE WHEN out THEN format('it failed %s jobs in a row, the last because %s',"
    "                                                         strikes + 1, $4::text) END,"
    "                  resting_until = CASE WHEN out THEN " REST_IF_OTHERS_EXIST " END"
    " FROM verdict WHERE id = $1 RETURNING name, device, quarantine";

/* A job that has failed once gets another try if a witness is there. So do all such jobs of a quarantined device, while
 * their campaign has not ended. */
static const char doubt_sql[] =
    "WITH doubted AS ("
    "    UPDATE jobs SET " JOB_QUEUED_AGAIN ", doubted = true, searched_s = 0 FROM setbacks"
    "    WHERE setbacks.agent_id = $1 AND (jobs.id, jobs.token) = (setbacks.job_id, setbacks.token)"
    "      AND state = 'failed'"
    "      AND (SELECT count(*) FROM setbacks WHERE job_id = jobs.id AND kind IN ('failed', 'unfit')) = 1"
    "      AND CASE WHEN jobs.id = $2 AND EXISTS (SELECT FROM witnesses WHERE job_id = $2) THEN true"
    "               ELSE $3 AND kind = 'failed' AND"
    "                    (SELECT sum(queued + running) FROM tallies WHERE campaign_id = jobs.campaign_id) > 0 END"
    "      AND ($3 OR setbacks.job_id = $2)"
    "    RETURNING jobs.id"
    ")"
    "DELETE FROM reasons WHERE job_id IN (SELECT id FROM doubted)";

static bool judge_failure(struct store *store, const struct terms *terms, struct call *call, struct shoal_error *error)
{
    const char *job = json_text(call->message, "job");
    const char *cause = json_text(call->message, "message");
    g_autoptr(cJSON) noted = store_row(store, note_sql,
                                       PARAMETERS(call->agent, job, json_text(call->message, "token"),
                                                  json_flag(call->message, "suspect") ? "t" : "f", cause),
                                       error);
    if (!noted)
        return false;
    if (json_flag(noted, "strike")) {
        g_autoptr(cJSON) device =
            store_row(store, strike_sql, PARAMETERS(call->agent, terms->lease_s, job, cause), error);
        if (!device)
            return false;
        if (json_get(device, "quarantine"))
            call->quarantine = g_steal_pointer(&device);
    }
    return store_run(store, doubt_sql, PARAMETERS(call->agent, job, call->quarantine ? "t" : "f"), error);
}

bool setbacks_judge(struct store *store, const struct terms *terms, const GPtrArray *finishes,
                    struct shoal_error *error)
{
    static const char sound_sql[] =
        "UPDATE agents SET proven = true, strikes = 0, quarantine = NULL, resting_until = NULL"
        " WHERE id = ANY ($1::text[]::uuid[])";
    g_autoptr(columns_t) sound = columns_new("t");
    for (guint i = 0; i < finishes->len; i++) {
        struct call *call = finishes->pdata[i];
        if (cJSON_GetArraySize(json_get(call->message, "results")) > 0 && !json_flag(call->caller, "sound"))
            columns_text(sound, call->agent);
        if (g_str_equal(json_text(call->message, "state"), "failed") && !judge_failure(store, terms, call, error))
            return false;
    }
    return store_run_of(store, sound_sql, NO_PARAMETERS, sound, error);
}

bool setbacks_pardon(struct store *store, const char *campaign, bool all, struct shoal_error *error)
{
    static const char sql[] =
        "UPDATE agents SET " STRIKES_TAKEN_BACK
        " FROM (SELECT setbacks.agent_id, count(*) FROM setbacks JOIN jobs ON jobs.id = job_id"
        "       WHERE campaign_id = $1 AND kind = 'failed' AND ($2 OR state = 'failed') GROUP BY 1) AS pardoned"
        " WHERE id = agent_id AND strikes > 0";
    return store_run(store, sql, PARAMETERS(campaign, all ? "t" : "f"), error);
}
