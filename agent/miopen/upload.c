#include "agent/miopen/upload.h"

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
static bool send(struct inquiry *inquiry, const struct perfdb_kernel *kernel, cJSON *digests, struct shoal_error *error)
{
    size_t pieces = (kernel->blob_size + MESSAGE_KERNEL_PIECE_BYTES - 1) / MESSAGE_KERNEL_PIECE_BYTES;
    g_autofree char *head = g_strdup_printf("%s\n%s\n%s\n%" G_GUINT64_FORMAT "\n", kernel->name, kernel->arguments,
                                            kernel->hash, kernel->uncompressed_size);
    if (pieces == 0 || pieces > MESSAGE_MAX_KERNEL_PIECES || strlen(head) > LONGEST_HEAD)
        return shoal_fail(error, "it is empty, or too large");
    if (cJSON_GetArraySize(digests) >= MESSAGE_MAX_STOCK_KEYS)
        return shoal_fail(error, "its solver has more than %d", MESSAGE_MAX_STOCK_KEYS);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(digest, (const guchar *)head, -1);
    g_checksum_update(digest, kernel->blob, (gssize)kernel->blob_size);
    for (size_t sent = 0; sent <= pieces && inquiry_goes_on(inquiry); sent++) {
        g_autoptr(cJSON) request = lease_message(inquiry->lease, MESSAGE_KERNEL);
        g_autoptr(cJSON) reply = NULL;
        json_add_text(request, "digest", g_checksum_get_string(digest));
        if (sent > 0)
            add_piece(request, kernel, sent - 1, pieces);
        if (lease_ask(inquiry->lease, MESSAGE_KERNEL, request, &reply, error) != LINK_ANSWERED)
            return false;
        if (json_flag(reply, "kept"))
            return cJSON_AddItemToArray(digests, cJSON_CreateString(g_checksum_get_string(digest)));
    }
    return shoal_fail(error, "the coordinator did not keep it");
}

cJSON *upload_kernels(struct inquiry *inquiry, const struct perfdb *kernels)
{
    cJSON *digests = cJSON_CreateArray();
    for (guint i = 0; i < kernels->kernels->len && inquiry_goes_on(inquiry); i++) {
        struct shoal_error error;
        const struct perfdb_kernel *kernel = perfdb_kernel(kernels, i);
        if (!send(inquiry, kernel, digests, &error) && inquiry_goes_on(inquiry))
            log_warning("%s: leaving out the kernel %.200s: %s", inquiry->key, kernel->name, error.text);
    }
    return digests;
}
