#include "agent/compile/fleet_cache.h"

#include "core/log.h"

/* A `piece` below 0 asks for none. */
static cJSON *fetch(struct link *link, const char *agent, const char *key, int piece)
{
    struct shoal_error error;
    g_autoptr(cJSON) request = message_new(MESSAGE_FETCH, agent);
    json_add_text(request, "key", key);
    if (piece >= 0)
        cJSON_AddNumberToObject(request, "piece", piece);
    cJSON *reply = link_try(link, MESSAGE_FETCH, request, &error);
    if (!reply)
        log_debug("cannot fetch %.16s: %s", key, error.text);
    return reply;
}

static void append_piece(GByteArray *whole, const cJSON *reply)
{
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(json_text(reply, "data"), &size);
    g_byte_array_append(whole, bytes, (guint)size);
}

enum fleet_answer fleet_cache_get(struct link *link, const char *agent, const char *key, GBytes **code)
{
    g_autoptr(cJSON) first = fetch(link, agent, key, code ? 0 : -1);
    const char *promised = json_text(first, "hash");
    if (!*promised)
        return json_flag(first, "wait") ? FLEET_IS_ON_IT : FLEET_LACKS_IT;
    if (!code)
        return FLEET_HAS_IT;
    g_autoptr(GByteArray) whole = g_byte_array_new();
    append_piece(whole, first);
    for (int piece = 1; piece < MIN(json_number(first, "pieces"), MESSAGE_MAX_CODE_PIECES); piece++) {
        g_autoptr(cJSON) next = fetch(link, agent, key, piece);
        if (!g_str_equal(json_text(next, "hash"), promised))
            return FLEET_LACKS_IT;
        append_piece(whole, next);
    }
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, whole->data, whole->len);
    if (!g_str_equal(hash, promised)) {
        log_warning("the fleet's code %.16s does not have its hash, so it is compiled again", key);
        return FLEET_LACKS_IT;
    }
    log_debug("fetched %.16s", key);
    *code = g_byte_array_free_to_bytes(g_steal_pointer(&whole));
    return FLEET_HAS_IT;
}

/* Takes the piece, which may be NULL. */
static bool store(struct link *link, const char *agent, const char *key, cJSON *piece)
{
    struct shoal_error error;
    g_autoptr(cJSON) request = message_new(MESSAGE_STORE, agent);
    json_add_text(request, "key", key);
    if (piece)
        cJSON_AddItemToObject(request, "piece", piece);
    g_autoptr(cJSON) reply = link_try(link, MESSAGE_STORE, request, &error);
    if (!reply)
        log_debug("cannot share %.16s: %s", key, error.text);
    return reply != NULL;
}

bool fleet_cache_put(struct link *link, const char *agent, const char *key, GBytes *code)
{
    gsize size = 0;
    const guchar *bytes = code ? g_bytes_get_data(code, &size) : NULL;
    gsize pieces = (size + MESSAGE_CODE_PIECE_BYTES - 1) / MESSAGE_CODE_PIECE_BYTES;
    if (pieces == 0 || pieces > MESSAGE_MAX_CODE_PIECES) {
        store(link, agent, key, NULL);
        return false;
    }
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, code);
    for (gsize number = 0; number < pieces; number++) {
        gsize offset = number * MESSAGE_CODE_PIECE_BYTES;
        g_autofree char *data = g_base64_encode(bytes + offset, MIN(size - offset, MESSAGE_CODE_PIECE_BYTES));
        cJSON *piece = cJSON_CreateObject();
        json_add_text(piece, "hash", hash);
        cJSON_AddNumberToObject(piece, "number", (double)number);
        cJSON_AddNumberToObject(piece, "pieces", (double)pieces);
        json_add_text(piece, "data", data);
        if (!store(link, agent, key, piece))
            return false;
    }
    return true;
}
