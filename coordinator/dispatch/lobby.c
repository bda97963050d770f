#include "coordinator/dispatch/lobby.h"

struct waiter {
    struct request *request;
    gint64 until;
};

struct lobby {
    struct listener *listener;
    gint64 longest_us;
    GQueue waiters;       /* oldest first */
    GHashTable *by_agent; /* their links */
};

struct lobby *lobby_new(struct listener *listener, double longest_s)
{
    struct lobby *lobby = g_new(struct lobby, 1);
    *lobby = (struct lobby){listener, (gint64)(longest_s * G_USEC_PER_SEC), G_QUEUE_INIT,
                            g_hash_table_new(g_str_hash, g_str_equal)};
    return lobby;
}

void lobby_free(struct lobby *lobby)
{
    lobby_release(lobby, true);
    g_hash_table_unref(lobby->by_agent);
    g_free(lobby);
}

static struct request *take_out(struct lobby *lobby, GList *link)
{
    g_autofree struct waiter *waiter = link->data;
    g_hash_table_remove(lobby->by_agent, json_text(waiter->request->message, "agent"));
    g_queue_delete_link(&lobby->waiters, link);
    return waiter->request;
}

void lobby_answer(struct lobby *lobby, struct request *request)
{
    const char *agent = json_text(request->message, "agent");
    const cJSON *reply = request->reply;
    GList *abandoned = g_hash_table_lookup(lobby->by_agent, agent);
    if (abandoned)
        request_drop(take_out(lobby, abandoned));
    if (request->type != MESSAGE_CLAIM || !json_flag(request->message, "wait") || !json_flag(reply, "known") ||
        json_flag(reply, "drained") || json_get(reply, "job")) {
        request_answer(request, lobby->listener);
        return;
    }
    struct waiter *waiter = g_new(struct waiter, 1);
    *waiter = (struct waiter){request, g_get_monotonic_time() + lobby->longest_us};
    g_queue_push_tail(&lobby->waiters, waiter);
    g_hash_table_insert(lobby->by_agent, (char *)agent, lobby->waiters.tail);
}

void lobby_release(struct lobby *lobby, bool news)
{
    gint64 now = g_get_monotonic_time();
    while (lobby->waiters.head && (news || ((const struct waiter *)lobby->waiters.head->data)->until <= now))
        request_answer(take_out(lobby, lobby->waiters.head), lobby->listener);
}
