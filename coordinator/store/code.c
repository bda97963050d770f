#include "coordinator/store/code.h"

/* A crash may cost the cache its last moments. No plan may count on a table being small. */
const char code_session[] = "SET synchronous_commit = off; SET enable_seqscan = off; SET enable_bitmapscan = off";

static const char piece_sql[] =
    "WITH used AS (UPDATE code SET used_at = now() WHERE key = $1 AND hash IS NOT NULL AND coalesce($2::float8, 0) = 0)"
    "SELECT hash, pieces, (SELECT translate(encode(bytes, 'base64'), E'\\n', '') FROM code_pieces"
    "                      WHERE (key, hash, number) = ($1, code.hash, $2::integer)) AS data"
    " FROM code WHERE key = $1 AND hash IS NOT NULL";

static const char turn_sql[] =
    "INSERT INTO code (key, builder_id, building_until)"
    " VALUES ($1, $2, now() + make_interval(secs => least($3::float8, 20)))"
    " ON CONFLICT (key) DO UPDATE SET builder_id = $2, used_at = now(),"
    "    building_until = CASE WHEN code.building_until >= now() THEN excluded.building_until END"
    " WHERE code.hash IS NULL AND (code.builder_id = $2 OR code.building_until IS NULL OR code.building_until < now()"
    "                              OR (SELECT left_at FROM agents WHERE id = code.builder_id) IS NOT NULL)"
    " RETURNING true AS granted";

/* NULL when the member is absent. Free it with g_free. */
static char *number_text(const cJSON *object, const char *name)
{
    return json_get(object, name) ? g_strdup_printf("%.0f", json_number(object, name)) : NULL;
}

bool code_fetch(struct store *store, const struct terms *terms, struct call *call, struct shoal_error *error)
{
    const char *key = json_text(call->message, "key");
    g_autofree char *number = number_text(call->message, "piece");
    g_autoptr(cJSON) piece = store_row(store, piece_sql, PARAMETERS(key, number), error);
    if (!piece)
        return false;
    if (json_get(piece, "hash")) {
        cJSON_AddFalseToObject(piece, "wait");
        cJSON_Delete(call->reply);
        call->reply = g_steal_pointer(&piece);
        return true;
    }
    g_autoptr(cJSON) turn = store_row(store, turn_sql, PARAMETERS(key, call->agent, terms->lease_s), error);
    cJSON_AddBoolToObject(call->reply, "wait", !json_flag(turn, "granted"));
    return turn != NULL;
}

static const char keep_sql[] =
    "WITH entry AS (INSERT INTO code (key) VALUES ($1) ON CONFLICT (key) DO UPDATE SET used_at = now() RETURNING key)"
    "INSERT INTO code_pieces SELECT key, $2, $3, decode($4, 'base64') FROM entry"
    " ON CONFLICT (key, hash, number) DO UPDATE SET bytes = excluded.bytes";

/* It replaces what was there, since an agent stores that key again only if it found it damaged. */
static const char seal_sql[] =
    "WITH whole AS ("
    "    SELECT sum(length(bytes)) AS size FROM code_pieces WHERE key = $1 AND hash = $2 AND number < $3"
    "    HAVING encode(sha256(string_agg(bytes, '' ORDER BY number)), 'hex') = $2"
    "), others AS (DELETE FROM code_pieces USING whole WHERE key = $1 AND (hash <> $2 OR number >= $3))"
    "UPDATE code SET hash = $2, size = whole.size, pieces = $3, access_token_id = $4, building_until = NULL"
    " FROM whole WHERE key = $1 RETURNING true AS sealed";

bool code_store(struct store *store, const struct call *call, struct shoal_error *error)
{
    const char *key = json_text(call->message, "key");
    const cJSON *piece = json_get(call->message, "piece");
    if (!piece)
        return store_run(store, "UPDATE code SET building_until = NULL WHERE key = $1", PARAMETERS(key), error);
    const char *hash = json_text(piece, "hash");
    double left = json_number(piece, "pieces") - json_number(piece, "number") - 1;
    if (left < 0 || json_number(piece, "pieces") > MESSAGE_MAX_CODE_PIECES ||
        strlen(json_text(piece, "data")) > (size_t)MESSAGE_CODE_PIECE_BYTES / 3 * 4)
        return store_refuse(store, "the piece of code is too large, or its number is", error);
    g_autofree char *number = number_text(piece, "number");
    g_autofree char *pieces = number_text(piece, "pieces");
    if (!store_run(store, keep_sql, PARAMETERS(key, hash, number, json_text(piece, "data")), error))
        return false;
    if (left > 0)
        return true;
    g_autoptr(cJSON) entry = store_row(store, seal_sql, PARAMETERS(key, hash, pieces, call->access_token_id), error);
    return entry && (json_flag(entry, "sealed") || store_refuse(store, "the code does not have its hash", error));
}

bool code_stock(struct store *store, struct call *call, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT key FROM code WHERE key = ANY ($1::text[]) AND (hash IS NOT NULL OR ("
        "    building_until >= now() AND (SELECT left_at FROM agents WHERE id = builder_id) IS NULL)) ORDER BY key";
    g_autoptr(columns_t) keys = columns_new("t");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_get(call->message, "keys"))
        columns_text(keys, item->valuestring);
    g_autoptr(cJSON) rows = store_rows_of(store, sql, NO_PARAMETERS, keys, error);
    cJSON *held = cJSON_AddArrayToObject(call->reply, "held");
    cJSON_ArrayForEach (item, rows)
        cJSON_AddItemToArray(held, cJSON_CreateString(json_text(item, "key")));
    return rows != NULL;
}

bool code_trim(struct store *store, int64_t most_bytes, struct shoal_error *error)
{
    static const char sql[] =
        "DELETE FROM code WHERE key IN ("
        "    SELECT key FROM (SELECT *, sum(size) OVER (ORDER BY used_at DESC, key) AS total FROM code) AS entry"
        "    WHERE CASE WHEN hash IS NULL THEN used_at < now() - interval '1 hour' ELSE total > $1::bigint END)";
    g_autofree char *limit = g_strdup_printf("%" G_GINT64_FORMAT, most_bytes);
    return store_run(store, sql, PARAMETERS(limit), error);
}
