#include "coordinator/store/kernels.h"

static const char state_sql[] =
    "SELECT EXISTS (SELECT FROM jobs WHERE (id, token, agent_id) = ($1, $2, $3) AND ended_at IS NULL) AS held,"
    "       EXISTS (SELECT FROM kernels WHERE digest = $4) AS kept";

/* A job that has just been deleted takes no piece. */
static const char keep_sql[] = "INSERT INTO kernel_pieces SELECT id, $2, $3, decode($4, 'base64')"
                               " FROM jobs WHERE id = $1 FOR KEY SHARE SKIP LOCKED"
                               " ON CONFLICT (job_id, digest, number) DO UPDATE SET bytes = excluded.bytes";

static const char seal_sql[] =
    "WITH piece AS (DELETE FROM kernel_pieces WHERE job_id = $1 AND digest = $2 RETURNING number, bytes),"
    "     whole AS (SELECT string_agg(bytes, '' ORDER BY number) AS blob FROM piece WHERE number <= $3)"
    "INSERT INTO kernels SELECT $2, $4, $5, $6, $7::text::bigint, blob, (SELECT campaign_id FROM jobs WHERE id = $1)"
    " FROM whole WHERE $2 = encode(sha256("
    "     convert_to(concat_ws(E'\\n', $4::text, $5::text, $6::text, $7::text, ''), 'UTF8') || blob), 'hex')"
    " ON CONFLICT DO NOTHING";

static bool keep_piece(struct store *store, const cJSON *message, const cJSON *piece, struct shoal_error *error)
{
    const char *job = json_text(message, "job");
    const char *digest = json_text(message, "digest");
    double left = json_number(piece, "pieces") - json_number(piece, "number") - 1;
    if (left < 0 || json_number(piece, "pieces") > MESSAGE_MAX_KERNEL_PIECES)
        return store_refuse(store, "the kernel has too many pieces, or no piece of that number", error);
    g_autofree char *number = g_strdup_printf("%.0f", json_number(piece, "number"));
    return store_run(store, keep_sql, PARAMETERS(job, digest, number, json_text(piece, "data")), error) &&
           (left > 0 ||
            store_run(store, seal_sql,
                      PARAMETERS(job, digest, number, json_text(piece, "name"), json_text(piece, "arguments"),
                                 json_text(piece, "hash"), json_text(piece, "uncompressed_size")),
                      error));
}

bool kernels_receive(struct store *store, struct call *call, struct shoal_error *error)
{
    const cJSON *message = call->message;
    const cJSON *piece = json_get(message, "piece");
    const struct parameters asked =
        PARAMETERS(json_text(message, "job"), json_text(message, "token"), call->agent, json_text(message, "digest"));
    g_autoptr(cJSON) state = store_row(store, state_sql, asked, error);
    if (piece && json_flag(state, "held") && !json_flag(state, "kept")) {
        cJSON_Delete(state);
        state = keep_piece(store, message, piece, error) ? store_row(store, state_sql, asked, error) : NULL;
    }
    bool last = piece && json_number(piece, "number") + 1 >= json_number(piece, "pieces");
    if (last && json_flag(state, "held") && !json_flag(state, "kept"))
        return store_refuse(store, "the kernel does not have its digest", error);
    cJSON_AddBoolToObject(call->reply, "held", json_flag(state, "held"));
    cJSON_AddBoolToObject(call->reply, "kept", json_flag(state, "kept"));
    return state != NULL;
}

void kernels_add_cell(struct columns *columns, const cJSON *result)
{
    g_autoptr(GString) digests = g_string_new(NULL);
    const cJSON *digest = NULL;
    cJSON_ArrayForEach (digest, json_get(result, "kernels"))
        g_string_append_printf(digests, "%s%s", digests->len > 0 ? " " : "", digest->valuestring);
    columns_text(columns, digests->str);
}

#define OF_CAMPAIGN                                                                                                    \
    "digest IN (SELECT digest FROM source_results JOIN result_kernels USING (result_id) WHERE source_id = $1"          \
    "           UNION SELECT digest FROM kernels WHERE campaign_id = $1)"

/* They are locked by a statement of its own, so that the next one sees every result that has come to need them. */
bool kernels_release(struct store *store, const char *campaign, struct shoal_error *error)
{
    static const char lock_sql[] =
        "SELECT count(*) FROM (SELECT FROM kernels WHERE " OF_CAMPAIGN " ORDER BY digest FOR UPDATE) AS locked";
    static const char sql[] =
        "DELETE FROM kernels WHERE digest IN ("
        "    SELECT digest FROM kernels WHERE " OF_CAMPAIGN
        "    EXCEPT SELECT digest FROM result_kernels JOIN source_results USING (result_id) WHERE source_id <> $1)";
    return store_run(store, lock_sql, PARAMETERS(campaign), error) &&
           store_run(store, sql, PARAMETERS(campaign), error);
}
