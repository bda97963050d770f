/* One thread receives and parses. One moves leases, and one serves look-ups and code, so that neither of those delays a
 * renewal. The last two each have a connection, and the outbox has a thread too. */
#include "coordinator/dispatch/dispatcher.h"

#include "coordinator/dispatch/inbox.h"
#include "coordinator/dispatch/outbox.h"
#include "coordinator/store/agents.h"
#include "coordinator/store/code.h"
#include "coordinator/store/fleet.h"
#include "coordinator/store/milestones.h"
#include "coordinator/store/setbacks.h"
#include "core/clock.h"
#include "core/log.h"

enum {
    SWEEP_EVERY_US = 500000,
    TRIM_EVERY_US = G_USEC_PER_SEC,
};

struct lane {
    struct answerer answerer;
    struct inbox *inbox;
    GThread *thread;
};

struct dispatcher {
    struct dispatcher_options options;
    struct listener *listener;
    GThread *receiver;
    struct lane leases, lookups;
    gint closing;
    char *campaign; /* atomic */
};

static void *receive(void *data)
{
    struct dispatcher *dispatcher = data;
    for (nng_msg *message = NULL; (message = listener_receive(dispatcher->listener));) {
        struct request *request = request_read(message);
        if (request->reply)
            request_answer(request, dispatcher->listener);
        else
            inbox_put(answer_is_lookup(request->type) ? dispatcher->lookups.inbox : dispatcher->leases.inbox, request);
    }
    return NULL;
}

/* Agents cannot renew while no coordinator or no database answers. After any such gap they get a whole lease's time to
 * be heard from. */
struct sweeper {
    gint64 swept, listening_since;
    bool healthy;
};

static bool may_expire(struct sweeper *sweeper, double lease_s)
{
    gint64 now = g_get_monotonic_time();
    if (!sweeper->healthy || seconds_since(sweeper->swept) > MAX(lease_s / 4, 1.25))
        sweeper->listening_since = now;
    sweeper->swept = now;
    return seconds_since(sweeper->listening_since) > lease_s;
}

static void sweep(const struct dispatcher *dispatcher, struct sweeper *sweeper)
{
    const struct answerer *answerer = &dispatcher->leases.answerer;
    struct store *store = answerer->store;
    struct shoal_error error;
    bool begun = fleet_begin(store, &answerer->terms, &error) && agents_drop_untethered(store, &error);
    bool due = may_expire(sweeper, dispatcher->options.lease_s);
    g_autoptr(cJSON) lapsed = begun && due ? setbacks_expire(store, &error) : NULL;
    bool healthy = store_end(store, begun && (!due || lapsed), &error);
    for (const cJSON *job = healthy && lapsed ? lapsed->child : NULL; job; job = job->next)
        log_warning("%s: agent %s fell silent, so the job is %s", json_text(job, "key"), json_text(job, "agent"),
                    json_text(job, "state"));
    if (healthy != sweeper->healthy)
        log_write(healthy ? LOG_INFO : LOG_WARNING, "%s", healthy ? "the database is back" : error.text);
    sweeper->healthy = healthy;
}

static void *serve_leases(void *data)
{
    struct dispatcher *dispatcher = data;
    struct answerer *answerer = &dispatcher->leases.answerer;
    struct sweeper sweeper = {.healthy = true};
    struct outbox *outbox = outbox_new(dispatcher->listener, MIN(dispatcher->options.lease_s / 8, 2.5));
    while (!g_atomic_int_get(&dispatcher->closing)) {
        if (g_get_monotonic_time() - sweeper.swept >= SWEEP_EVERY_US)
            sweep(dispatcher, &sweeper);
        GPtrArray *batch = inbox_take(dispatcher->leases.inbox, false);
        const char *chosen = g_atomic_pointer_get(&dispatcher->campaign);
        const char *campaign = chosen || !answerer->terms.tethered ? chosen : "0";
        bool news = store_has_news(answerer->store) || campaign != answerer->terms.campaign;
        answerer->terms.campaign = campaign;
        if (!answer_leases(answerer, (struct request **)batch->pdata, batch->len))
            sweeper.listening_since = g_get_monotonic_time();
        outbox_put(outbox, batch, news);
    }
    outbox_free(outbox);
    return NULL;
}

static void *serve_lookups(void *data)
{
    struct dispatcher *dispatcher = data;
    const struct answerer *answerer = &dispatcher->lookups.answerer;
    gint64 trimmed = 0;
    gint64 noted = 0;
    bool grown = !answerer->terms.tethered; /* the limit may be a new one */
    while (!g_atomic_int_get(&dispatcher->closing)) {
        g_autoptr(GPtrArray) batch = inbox_take(dispatcher->lookups.inbox, true);
        answer_lookups(answerer, (struct request **)batch->pdata, batch->len);
        for (guint i = 0; i < batch->len; i++) {
            grown = grown || ((const struct request *)batch->pdata[i])->type == MESSAGE_STORE;
            request_answer(batch->pdata[i], dispatcher->listener);
        }
        struct shoal_error error;
        if (g_get_monotonic_time() - noted >= SWEEP_EVERY_US) {
            if (!milestones_note(answerer->store, &error))
                log_debug("cannot note the campaigns' progress: %s", error.text);
            noted = g_get_monotonic_time();
        }
        if (grown && g_get_monotonic_time() - trimmed >= TRIM_EVERY_US) {
            grown = !code_trim(answerer->store, dispatcher->options.cache_bytes, &error);
            trimmed = g_get_monotonic_time();
            if (grown)
                log_debug("cannot trim the code cache: %s", error.text);
        }
    }
    return NULL;
}

static bool open_lane(struct lane *lane, const struct store *store, const char *session,
                      const struct dispatcher_options *options, struct shoal_error *error)
{
    lane->inbox = inbox_new();
    lane->answerer = (struct answerer){.store = store_open_another(store, session, error),
                                       .terms.tethered = options->listener.own_user,
                                       .terms.descriptions = options->descriptions,
                                       .admission = options->admission};
    g_ascii_dtostr(lane->answerer.terms.lease_s, sizeof lane->answerer.terms.lease_s, options->lease_s);
    return lane->answerer.store != NULL;
}

struct dispatcher *dispatcher_new(const struct store *store, const struct dispatcher_options *options,
                                  struct shoal_error *error)
{
    struct dispatcher *dispatcher = g_new0(struct dispatcher, 1);
    dispatcher->options = *options;
    if (!open_lane(&dispatcher->leases, store, fleet_session, options, error) ||
        !open_lane(&dispatcher->lookups, store, code_session, options, error) ||
        !(dispatcher->listener = listener_new(&options->listener, error))) {
        dispatcher_free(dispatcher);
        return NULL;
    }
    dispatcher->receiver = g_thread_new("receive", receive, dispatcher);
    dispatcher->leases.thread = g_thread_new("leases", serve_leases, dispatcher);
    dispatcher->lookups.thread = g_thread_new("lookups", serve_lookups, dispatcher);
    return dispatcher;
}

void dispatcher_free(struct dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    g_atomic_int_set(&dispatcher->closing, 1);
    if (dispatcher->listener) {
        g_thread_join(dispatcher->leases.thread);
        g_thread_join(dispatcher->lookups.thread);
        listener_close(dispatcher->listener);
        g_thread_join(dispatcher->receiver);
    }
    listener_free(dispatcher->listener);
    const struct lane *lanes[] = {&dispatcher->leases, &dispatcher->lookups};
    for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++) {
        inbox_free(lanes[i]->inbox);
        store_close(lanes[i]->answerer.store);
    }
    g_free(dispatcher->campaign);
    g_free(dispatcher);
}

const char *dispatcher_url(const struct dispatcher *dispatcher)
{
    return listener_url(dispatcher->listener);
}

void dispatcher_choose_campaign(struct dispatcher *dispatcher, const char *id)
{
    g_atomic_pointer_set(&dispatcher->campaign, g_strdup(id));
}
