/* One thread receives. The other takes all that has arrived while it was busy as one batch, so commits are batched
 * under load and immediate otherwise. The socket is raw: each request carries its own way back. */
#include "coordinator/dispatch/dispatcher.h"

#include "coordinator/dispatch/answer.h"
#include "coordinator/store/leases.h"
#include "core/log.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/rep.h>
#include <unistd.h>

enum {
    MAX_BATCH = 256,
    MAX_WAITING = 4096, /* more are dropped, and their senders ask again */
    TICK_US = 50000,
    SWEEP_EVERY_US = 500000,
    SEND_TIMEOUT_MS = 1000,
};

struct dispatcher {
    struct store *store;
    struct dispatcher_options options;
    nng_socket socket;
    char *url;
    GAsyncQueue *arrivals; /* of nng_msg */
    GThread *receiver, *server;
    gint closing;
    char *campaign; /* atomic */
};

static void free_message(void *message)
{
    nng_msg_free(message);
}

static void *receive(void *data)
{
    struct dispatcher *dispatcher = data;
    for (;;) {
        nng_msg *message = NULL;
        int status = nng_recvmsg(dispatcher->socket, &message, 0);
        if (status == NNG_ECLOSED)
            return NULL;
        if (status != 0)
            log_warning("cannot receive a request: %s", nng_strerror(status));
        else if (g_async_queue_length(dispatcher->arrivals) < MAX_WAITING)
            g_async_queue_push(dispatcher->arrivals, message);
        else
            nng_msg_free(message);
    }
}

static void send_reply(struct dispatcher *dispatcher, nng_msg *message, const cJSON *reply)
{
    g_autofree char *text = cJSON_PrintUnformatted(reply);
    nng_msg_clear(message);
    int status = nng_msg_append(message, text, strlen(text));
    if (status == 0)
        status = nng_sendmsg(dispatcher->socket, message, 0);
    if (status != 0) {
        log_warning("cannot send a reply: %s", nng_strerror(status));
        nng_msg_free(message);
    }
}

static void serve_batch(struct dispatcher *dispatcher, struct answerer *answerer)
{
    nng_msg *messages[MAX_BATCH];
    struct request requests[MAX_BATCH] = {0};
    size_t count = 0;
    while (count < MAX_BATCH &&
           (messages[count] = g_async_queue_timeout_pop(dispatcher->arrivals, count ? 0 : TICK_US))) {
        struct request *request = &requests[count];
        struct shoal_error error;
        request->message =
            message_read(nng_msg_body(messages[count]), nng_msg_len(messages[count]), &request->type, &error);
        if (!request->message) {
            log_warning("%s", error.text);
            request->reply = message_refusal(error.text, false);
        }
        count++;
    }
    if (count == 0)
        return;
    const char *chosen = g_atomic_pointer_get(&dispatcher->campaign);
    answerer->campaign = chosen || !dispatcher->options.local ? chosen : "0";
    answer_all(answerer, requests, count);
    for (size_t i = 0; i < count; i++) {
        send_reply(dispatcher, messages[i], requests[i].reply);
        cJSON_Delete(requests[i].message);
        cJSON_Delete(requests[i].reply);
    }
}

static bool sweep(struct store *store, bool leases_too, struct shoal_error *error)
{
    if (!agents_drop_untethered(store, error))
        return false;
    g_autoptr(cJSON) lapsed = leases_too ? leases_expire(store, error) : cJSON_CreateArray();
    const cJSON *job = NULL;
    cJSON_ArrayForEach (job, lapsed)
        log_warning("%s: agent %s fell silent, so the job is %s", json_text(job, "key"), json_text(job, "agent"),
                    json_text(job, "state"));
    return lapsed != NULL;
}

/* Agents cannot renew while no coordinator or no database answers. After either comes back, they get a whole lease's
 * time to be heard from. */
static void *serve(void *data)
{
    struct dispatcher *dispatcher = data;
    struct answerer answerer = {.store = dispatcher->store, .terms.tethered = dispatcher->options.local};
    g_ascii_dtostr(answerer.terms.lease_s, sizeof answerer.terms.lease_s, dispatcher->options.lease_s);
    gint64 listening_since = g_get_monotonic_time();
    gint64 swept = 0;
    bool healthy = true;
    while (!g_atomic_int_get(&dispatcher->closing)) {
        gint64 now = g_get_monotonic_time();
        if (now - swept >= SWEEP_EVERY_US) {
            struct shoal_error error;
            bool was_healthy = healthy;
            healthy = sweep(dispatcher->store,
                            (double)(now - listening_since) / G_USEC_PER_SEC > dispatcher->options.lease_s, &error);
            swept = g_get_monotonic_time();
            if (!healthy || !was_healthy)
                listening_since = swept;
            if (healthy != was_healthy)
                log_write(healthy ? LOG_INFO : LOG_WARNING, "%s", healthy ? "the database is back" : error.text);
        }
        serve_batch(dispatcher, &answerer);
    }
    return NULL;
}

static void admit_own_user(nng_pipe pipe, nng_pipe_ev event G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    uint64_t user = 0;
    if (nng_pipe_get_uint64(pipe, NNG_OPT_IPC_PEER_UID, &user) != 0 || user != geteuid())
        nng_pipe_close(pipe);
}

static bool listen_at(struct dispatcher *dispatcher, const char *url, struct shoal_error *error)
{
    nng_listener listener;
    int status = nng_rep0_open_raw(&dispatcher->socket);
    if (status == 0)
        status = nng_socket_set_size(dispatcher->socket, NNG_OPT_RECVMAXSZ, MESSAGE_MAX_BYTES);
    if (status == 0)
        status = nng_socket_set_ms(dispatcher->socket, NNG_OPT_SENDTIMEO, SEND_TIMEOUT_MS);
    if (status == 0 && dispatcher->options.local)
        status = nng_pipe_notify(dispatcher->socket, NNG_PIPE_EV_ADD_PRE, admit_own_user, NULL);
    if (status == 0)
        status = nng_listen(dispatcher->socket, url, &listener, 0);
    if (status != 0)
        return shoal_fail(error, "cannot listen at %s: %s", url, nng_strerror(status));
    int port = 0;
    if (g_str_has_suffix(url, ":0") && nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port) == 0)
        dispatcher->url = g_strdup_printf("%.*s%d", (int)strlen(url) - 1, url, port);
    else
        dispatcher->url = g_strdup(url);
    return true;
}

struct dispatcher *dispatcher_new(const struct store *store, const struct dispatcher_options *options,
                                  struct shoal_error *error)
{
    struct dispatcher *dispatcher = g_new0(struct dispatcher, 1);
    dispatcher->options = *options;
    dispatcher->arrivals = g_async_queue_new_full(free_message);
    dispatcher->store = store_open_another(store, error);
    if (!dispatcher->store || !listen_at(dispatcher, options->url, error)) {
        dispatcher_free(dispatcher);
        return NULL;
    }
    dispatcher->receiver = g_thread_new("receive", receive, dispatcher);
    dispatcher->server = g_thread_new("serve", serve, dispatcher);
    return dispatcher;
}

void dispatcher_free(struct dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    g_atomic_int_set(&dispatcher->closing, 1);
    if (dispatcher->server)
        g_thread_join(dispatcher->server);
    if (nng_socket_id(dispatcher->socket) > 0)
        nng_close(dispatcher->socket);
    if (dispatcher->receiver)
        g_thread_join(dispatcher->receiver);
    g_async_queue_unref(dispatcher->arrivals);
    store_close(dispatcher->store);
    g_free(dispatcher->campaign);
    g_free(dispatcher->url);
    g_free(dispatcher);
}

const char *dispatcher_url(const struct dispatcher *dispatcher)
{
    return dispatcher->url;
}

void dispatcher_choose_campaign(struct dispatcher *dispatcher, const char *id)
{
    g_atomic_pointer_set(&dispatcher->campaign, g_strdup(id));
}
