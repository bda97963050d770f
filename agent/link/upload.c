#include "agent/link/upload.h"

#include "core/log.h"

enum {
    LONGEST_HEAD = 32 << 10 /* with JSON's longest escapes, a piece still fits in a request */
};

static void add_piece(cJSON *request, const struct perfdb_kernel *kernel, size_t number, size_t pieces)
{
    size_t offset = number * MESSAGE_KERNEL_PIECE_BYTES;
    g_autofree char *size = g_strdup_printf("%" G_GUINT64_FORMAT, kernel->uncompressed_size);
    g_autofree char *data = g_base64_encode((const guchar *)kernel->blob + offset,
                                            MIN(kernel->blob_size - offset, MESSAGE_KERNEL_PIECE_BYTES));
    cJSON *piece = cJSON_AddObjectToObject(request, "piece");
    json_add_text(piece, "name", kernel->name);
    json_add_text(piece, "arguments", kernel->arguments);
    json_add_text(piece, "hash", kernel->hash);
    json_add_text(piece, "uncompressed_size", size);
    cJSON_AddNumberToObject(piece, "number", (double)number);
    cJSON_AddNumberToObject(piece, "pieces", (double)pieces);
    json_add_text(piece, "data", data);
}

/* The first request brings no piece, and only asks. */
static bool send(struct lease *lease, const struct perfdb_kernel *kernel, char **kept, struct shoal_error *error)
{
    size_t pieces = (kernel->blob_size + MESSAGE_KERNEL_PIECE_BYTES - 1) / MESSAGE_KERNEL_PIECE_BYTES;
    g_autofree char *head = g_strdup_printf("%s\n%s\n%s\n%" G_GUINT64_FORMAT "\n", kernel->name, kernel->arguments,
                                            kernel->hash, kernel->uncompressed_size);
    if (pieces == 0 || pieces > MESSAGE_MAX_KERNEL_PIECES || strlen(head) > LONGEST_HEAD)
        return shoal_fail(error, "it is empty, or too large");
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(digest, (const guchar *)head, -1);
    g_checksum_update(digest, kernel->blob, (gssize)kernel->blob_size);
    for (size_t sent = 0; sent <= pieces && !lease_is_lost(lease); sent++) {
        g_autoptr(cJSON) request = lease_message(lease, MESSAGE_KERNEL);
        g_autoptr(cJSON) reply = NULL;
        json_add_text(request, "digest", g_checksum_get_string(digest));
        if (sent > 0)
            add_piece(request, kernel, sent - 1, pieces);
        enum link_status status = lease_ask(lease, MESSAGE_KERNEL, request, &reply, error);
        if (status != LINK_ANSWERED)
            return status != LINK_REFUSED; /* the agent is stopping */
        if (json_flag(reply, "kept"))
            return (*kept = g_strdup(g_checksum_get_string(digest)));
    }
    return shoal_fail(error, "the coordinator did not keep it");
}

char *upload_kernel(struct lease *lease, const struct perfdb_kernel *kernel)
{
    struct shoal_error error;
    char *digest = NULL;
    if (!send(lease, kernel, &digest, &error) && !lease_is_lost(lease))
        log_warning("the code object %.200s is not kept: %s", kernel->name, error.text);
    return digest;
}
