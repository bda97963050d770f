#include "coordinator/store/failures.h"

#define CAUSES_WHERE(condition)                                                                                        \
    "(SELECT DISTINCT ON (campaign_id, target, solver, outcome, cause) causes.*,"                                      \
    "        sum(trials) OVER (PARTITION BY campaign_id, target, solver, outcome, cause) AS all_trials"                \
    " FROM causes WHERE " condition " ORDER BY campaign_id, target, solver, outcome, cause, last_at DESC) AS causes"

static void add_flag(GString *command, const char *flag, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);
    bool plain = *value && !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.,:=+")];
    g_string_append_printf(command, " %s%s", flag, plain ? value : quoted);
}

/* Turns a row's "try" into its command. */
static void add_command(cJSON *row)
{
    g_autoptr(cJSON) cache_mode = cJSON_DetachItemFromObjectCaseSensitive(row, "try");
    g_autoptr(GString) command = g_string_new("shoal-agent try");
    add_flag(command, "", json_text(row, "key"));
    add_flag(command, "--solver ", json_text(row, "solver"));
    add_flag(command, "--config ", json_text(row, "config"));
    add_flag(command, "--target ", json_text(row, "target"));
    if (g_strcmp0(cJSON_GetStringValue(cache_mode), "cold") == 0)
        add_flag(command, "--cache ", "cold");
    json_add_text(row, "command", cJSON_IsString(cache_mode) ? command->str : NULL);
}

cJSON *failures_by_cause(struct store *store, const char *campaign_id, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT all_trials AS trials, cause, outcome, solver, target, date_part('epoch', last_at) AS last_at,"
        "       (SELECT key FROM problems WHERE id = problem_id), config,"
        "       (SELECT name FROM agents WHERE id = agent_id) AS agent, message,"
        "       (SELECT cache_mode FROM campaigns WHERE id = $1 AND engine = 'shoal') AS try"
        " FROM " CAUSES_WHERE("campaign_id = $1") " ORDER BY all_trials DESC, cause, solver, target LIMIT 1000";
    cJSON *rows = store_rows(store, sql, PARAMETERS(campaign_id), error);
    for (cJSON *row = rows ? rows->child : NULL; row; row = row->next)
        add_command(row);
    return rows;
}

cJSON *failures_latest(struct store *store, struct columns *names, struct shoal_error *error)
{
    // clang-format off
    static const char sql[] =
        "SELECT (SELECT name FROM sources WHERE id = campaign_id) AS campaign, all_trials AS trials, cause, solver,"
        "       date_part('epoch', now() - last_at) AS age_s"
        " FROM " CAUSES_WHERE("campaign_id IN (SELECT id FROM sources WHERE name = ANY ($1::text[]))")
        " ORDER BY last_at DESC, all_trials DESC, cause LIMIT 5";
    // clang-format on
    return store_rows_of(store, sql, NO_PARAMETERS, names, error);
}

cJSON *failures_unsolved(struct store *store, const char *campaign_id, const struct paging *paging,
                         struct shoal_error *error)
{
    g_autoptr(cJSON) total = store_row(store, "SELECT sum(unsupported + failed) FROM tallies WHERE campaign_id = $1",
                                       PARAMETERS(campaign_id), error);
    g_autofree char *sql =
        g_strdup_printf("SELECT (SELECT key FROM problems WHERE id = problem_id), target, state, message FROM jobs"
                        " WHERE campaign_id = $1 AND state IN ('unsupported', 'failed')"
                        "   AND ($4 = '' OR strpos(target, $4) > 0 OR strpos(state, $4) > 0 OR strpos(message, $4) > 0"
                        "        OR problem_id IN (SELECT id FROM problems WHERE strpos(key, $4) > 0))"
                        " ORDER BY %s %s, target, position, id OFFSET $2 LIMIT $3",
                        paging->sort ? paging->sort : "target", paging->descending ? "DESC" : "");
    return total ? paging_query(store, sql, campaign_id, paging, json_number(total, "sum"), error) : NULL;
}
