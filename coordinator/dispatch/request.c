#include "coordinator/dispatch/request.h"

#include "coordinator/store/access.h"
#include "core/log.h"

/* A tree can take fifty times its text. */
static size_t tree_bytes(const cJSON *value)
{
    size_t bytes = 0;
    for (; value; value = value->next)
        bytes += 2 * sizeof *value + tree_bytes(value->child);
    return bytes;
}

struct request *request_read(nng_msg *envelope)
{
    struct shoal_error error;
    struct request *request = g_new0(struct request, 1);
    request->envelope = envelope;
    request->message = message_read(nng_msg_body(envelope), nng_msg_len(envelope), &request->type, &error);
    request->bytes = 2 * nng_msg_len(envelope) + tree_bytes(request->message);
    if (!request->message) {
        log_warning("%s", error.text);
        request->reply = message_refusal(error.text, false);
    }
    const char *token = json_text(request->message, "access_token");
    request->token_hash = *token ? access_hash(token) : g_strdup("");
    cJSON_DeleteItemFromObjectCaseSensitive(request->message, "access_token");
    return request;
}

void request_answer(struct request *request, struct listener *listener)
{
    listener_reply(listener, g_steal_pointer(&request->envelope), request->reply);
    request_drop(request);
}

void request_drop(struct request *request)
{
    if (request->envelope)
        nng_msg_free(request->envelope);
    cJSON_Delete(request->message);
    cJSON_Delete(request->reply);
    g_free(request->token_hash);
    g_free(request);
}
