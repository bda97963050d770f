#include "coordinator/store/access.h"

#include "coordinator/store/fleet.h"
#include "core/log.h"

extern const char roles_sql[];

char *access_hash(const char *token)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
}

bool access_add(struct store *store, const char *name, const char *token, bool read_only, struct shoal_error *error)
{
    static const char sql[] =
        "INSERT INTO access_tokens (name, hash, read_only) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
        " RETURNING id, (SELECT count(*) FROM connected_agents WHERE access_token_id IS NULL) AS tokenless";
    g_autofree char *hash = access_hash(token);
    g_autoptr(cJSON) added = store_row(store, sql, PARAMETERS(name, hash, read_only ? "t" : "f"), error);
    if (!read_only && json_number(added, "tokenless") > 0)
        log_warning("agents now need a token, unless their coordinator is --insecure: start those that have none again "
                    "with --token-file");
    return added &&
           (json_get(added, "id") ||
            shoal_fail(error, "there is already a token named \"%s\": revoke it, or choose another name", name));
}

cJSON *access_revoke(struct store *store, const char *name, struct shoal_error *error)
{
    static const char sql[] =
        "WITH revoked AS (UPDATE access_tokens SET revoked_at = now() WHERE name = $1 AND revoked_at IS NULL"
        "                 RETURNING id, name),"
        "     gone AS (UPDATE agents SET left_at = now()"
        "              WHERE left_at IS NULL AND access_token_id = (SELECT id FROM revoked) RETURNING id),"
        "     distrusted AS (DELETE FROM code WHERE access_token_id = (SELECT id FROM revoked)),"
        "     requeued AS (" REQUEUE_JOBS_OF_GONE ")"
        "SELECT name, (SELECT count(*) FROM gone) AS devices FROM revoked";
    g_autoptr(cJSON) outcome =
        store_begin(store, error) && fleet_halt(store, error) ? store_row(store, sql, PARAMETERS(name), error) : NULL;
    bool revoked =
        outcome && (json_get(outcome, "name") ||
                    shoal_fail(error, "no token named \"%s\" is in force; shoal access list shows them", name));
    return store_end(store, revoked, error) ? g_steal_pointer(&outcome) : NULL;
}

cJSON *access_list(struct store *store, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT name, read_only, CASE WHEN read_only THEN 'http' ELSE 'agents' END AS for,"
        "       to_json(date_trunc('second', created_at)) AS created_at,"
        "       to_json(date_trunc('second', revoked_at)) AS revoked_at,"
        "       (SELECT count(*) FROM connected_agents WHERE access_token_id = token.id) AS devices"
        " FROM access_tokens AS token ORDER BY id";
    return store_rows(store, sql, NO_PARAMETERS, error);
}

cJSON *access_look_up(struct store *store, struct columns *hashes, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT EXISTS (SELECT FROM access_tokens WHERE NOT read_only) AS guarded,"
        "       json_object_agg(hash, id::text) AS ids"
        " FROM access_tokens WHERE hash = ANY ($1::text[]) AND revoked_at IS NULL AND NOT read_only";
    g_autoptr(cJSON) rows = store_rows_of(store, sql, NO_PARAMETERS, hashes, error);
    return rows ? cJSON_DetachItemFromArray(rows, 0) : NULL;
}

cJSON *access_readers(struct store *store, struct shoal_error *error)
{
    static const char sql[] = "SELECT coalesce(json_object_agg(hash, true), '{}') AS hashes"
                              " FROM access_tokens WHERE read_only AND revoked_at IS NULL";
    g_autoptr(cJSON) row = store_row(store, sql, NO_PARAMETERS, error);
    return row ? cJSON_DetachItemFromObjectCaseSensitive(row, "hashes") : NULL;
}

bool access_make_roles(struct store *store, struct shoal_error *error)
{
    /* GRANT only warns those who may not grant. */
    static const char sql[] =
        "SELECT pg_has_role(tableowner, 'USAGE') AS owns, tableowner::text AS owner FROM pg_tables"
        " WHERE schemaname = 'shoal' AND tablename = 'migrations'";
    g_autoptr(cJSON) user = store_row(store, sql, NO_PARAMETERS, error);
    if (user && !json_flag(user, "owns"))
        return shoal_fail(error, "only %s, who owns Shoal's tables, or a superuser can grant rights on them",
                          json_text(user, "owner"));
    return user && store_run_script(store, roles_sql, error);
}

bool access_renew_roles(struct store *store, struct shoal_error *error)
{
    static const char sql[] = "SELECT has_schema_privilege(to_regrole('shoal_reader'), 'shoal', 'USAGE') AS granted";
    g_autoptr(cJSON) roles = store_row(store, sql, NO_PARAMETERS, error);
    return roles && (!json_flag(roles, "granted") || store_run_script(store, roles_sql, error));
}
