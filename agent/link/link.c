#include "agent/link/link.h"

#include "core/error.h"
#include "core/log.h"
#include "core/retry.h"
#include "core/stop.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct link {
    nng_socket socket;
    int stop;
    gint silent; /* the last request went unanswered, and the log has said so */
};

enum {
    ANSWER_TIMEOUT_MS = 5000,
    STOPPING_TIMEOUT_MS = 300,
};

static const struct retry_policy unanswered = {.first_ms = 100, .longest_ms = 2000};

struct link *link_new(char *const *urls, int stop, struct shoal_error *error)
{
    struct link *link = g_new(struct link, 1);
    *link = (struct link){.socket = NNG_SOCKET_INITIALIZER, .stop = stop};
    int status = nng_req0_open(&link->socket);
    if (status == 0)
        status = nng_socket_set_size(link->socket, NNG_OPT_RECVMAXSZ, MESSAGE_MAX_BYTES);
    if (status == 0)
        status = nng_socket_set_ms(link->socket, NNG_OPT_RECONNMINT, unanswered.first_ms);
    if (status == 0)
        status = nng_socket_set_ms(link->socket, NNG_OPT_RECONNMAXT, unanswered.longest_ms);
    const char *url = *urls;
    for (; status == 0 && *urls; urls++) {
        url = *urls;
        status = nng_dial(link->socket, url, NULL, NNG_FLAG_NONBLOCK);
    }
    if (status != 0) {
        shoal_error_set(error, "cannot dial \"%s\": %s; a coordinator's URL looks like " DEFAULT_COORDINATOR_URL, url,
                        nng_strerror(status));
        g_clear_pointer(&link, link_free);
    }
    return link;
}

void link_free(struct link *link)
{
    if (link && nng_socket_id(link->socket) > 0)
        nng_close(link->socket);
    g_free(link);
}

static void signal_done(void *data)
{
    eventfd_write(*(const int *)data, 1);
}

/* nng's own timeout cannot be shortened by a stop, so the wait is ours. */
static int await(const struct link *link, nng_aio *aio, int done)
{
    struct pollfd watched[] = {{done, POLLIN, 0}, {link->stop, POLLIN, 0}};
    bool late = poll(watched, 2, ANSWER_TIMEOUT_MS) <= 0;
    if (late || (!watched[0].revents && poll(watched, 1, STOPPING_TIMEOUT_MS) <= 0))
        nng_aio_abort(aio, NNG_ETIMEDOUT);
    nng_aio_wait(aio);
    eventfd_t count = 0;
    eventfd_read(done, &count);
    return nng_aio_result(aio);
}

static int converse(const struct link *link, nng_ctx context, nng_aio *aio, int done, const char *text, nng_msg **reply)
{
    nng_msg *request = NULL;
    int status = nng_msg_alloc(&request, strlen(text));
    if (status != 0)
        return status;
    memcpy(nng_msg_body(request), text, nng_msg_len(request));
    nng_aio_set_msg(aio, request);
    nng_ctx_send(context, aio);
    status = await(link, aio, done);
    if (status != 0) {
        nng_msg_free(nng_aio_get_msg(aio));
        return status;
    }
    nng_ctx_recv(context, aio);
    status = await(link, aio, done);
    if (status == 0)
        *reply = nng_aio_get_msg(aio);
    return status;
}

static int exchange(const struct link *link, const char *text, nng_msg **reply)
{
    int done = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (done < 0)
        return NNG_ENOFILES;
    nng_aio *aio = NULL;
    nng_ctx context;
    int status = nng_aio_alloc(&aio, signal_done, &done);
    if (status == 0 && (status = nng_ctx_open(&context, link->socket)) == 0) {
        status = converse(link, context, aio, done, text, reply);
        nng_ctx_close(context);
    }
    nng_aio_free(aio);
    close(done);
    return status;
}

static enum link_status ask(const struct link *link, enum message_type type, const cJSON *request, cJSON **reply,
                            struct shoal_error *error)
{
    g_autofree char *text = cJSON_PrintUnformatted(request);
    nng_msg *message = NULL;
    int status = exchange(link, text, &message);
    if (status != 0) {
        shoal_error_set(error, "no coordinator answers: %s", nng_strerror(status));
        return LINK_UNANSWERED;
    }
    g_autoptr(cJSON) answer = message_read_reply(nng_msg_body(message), nng_msg_len(message), type, error);
    nng_msg_free(message);
    if (!answer)
        return LINK_REFUSED;
    if (json_get(answer, "error")) {
        shoal_error_set(error, "the coordinator refuses: %s", json_text(answer, "error"));
        return json_flag(answer, "retry") ? LINK_UNANSWERED : LINK_REFUSED;
    }
    if (reply)
        *reply = g_steal_pointer(&answer);
    return LINK_ANSWERED;
}

enum link_status link_ask(struct link *link, enum message_type type, const cJSON *request, cJSON **reply,
                          struct shoal_error *error)
{
    enum link_status status = ask(link, type, request, reply, error);
    bool silent = status == LINK_UNANSWERED;
    if (!stop_asked(link->stop) && g_atomic_int_compare_and_exchange(&link->silent, !silent, silent)) {
        if (silent)
            log_warning("%s; trying again", error->text);
        else
            log_info("a coordinator answers");
    }
    return status;
}

enum link_status link_insist(struct link *link, enum message_type type, const cJSON *request, cJSON **reply,
                             struct shoal_error *error)
{
    for (int attempt = 0;; attempt++) {
        enum link_status status = link_ask(link, type, request, reply, error);
        if (status != LINK_UNANSWERED || stop_wait(link->stop, retry_delay_ms(&unanswered, attempt)))
            return status;
    }
}
