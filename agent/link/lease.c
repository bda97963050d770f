#include "agent/link/lease.h"

#include "core/log.h"

struct lease {
    struct link *link;
    const char *agent;
    const cJSON *job;
    GThread *renewer;
    gint lost;

    GMutex lock; /* for what follows */
    GCond ending;
    bool ended;
    double progress;
    GQueue trials; /* not acknowledged yet; only the one thread that is reporting removes any */
};

enum {
    RENEW_EVERY_US = G_USEC_PER_SEC
};

typedef enum link_status asker(struct link *link, enum message_type type, const cJSON *request, cJSON **reply,
                               struct shoal_error *error);

cJSON *lease_message(const struct lease *lease, enum message_type type)
{
    cJSON *message = message_new(type, lease->agent);
    json_add_text(message, "job", json_text(lease->job, "id"));
    json_add_text(message, "token", json_text(lease->job, "token"));
    return message;
}

static guint trials_left(struct lease *lease)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->lock);
    return lease->trials.length;
}

static enum link_status report_some(struct lease *lease, asker *ask, struct shoal_error *error)
{
    g_autoptr(cJSON) request = lease_message(lease, MESSAGE_REPORT);
    g_autoptr(cJSON) reply = NULL;
    cJSON *trials = cJSON_AddArrayToObject(request, "trials");
    int count = 0;
    g_mutex_lock(&lease->lock);
    cJSON_AddNumberToObject(request, "progress", lease->progress);
    for (GList *trial = lease->trials.head; trial && count < MESSAGE_MAX_TRIALS; trial = trial->next, count++)
        cJSON_AddItemToArray(trials, cJSON_Duplicate(trial->data, true));
    g_mutex_unlock(&lease->lock);

    enum link_status status = ask(lease->link, MESSAGE_REPORT, request, &reply, error);
    if (status != LINK_ANSWERED)
        return status;
    if (!json_flag(reply, "held"))
        g_atomic_int_set(&lease->lost, 1);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->lock);
    for (; count > 0; count--)
        cJSON_Delete(g_queue_pop_head(&lease->trials));
    return status;
}

static enum link_status report_all(struct lease *lease, asker *ask, struct shoal_error *error)
{
    enum link_status status = LINK_ANSWERED;
    while (status == LINK_ANSWERED && trials_left(lease) > 0)
        status = report_some(lease, ask, error);
    return status;
}

/* Returns false when the lease has ended. */
static bool wait_for_renewal(struct lease *lease)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->lock);
    gint64 due = g_get_monotonic_time() + RENEW_EVERY_US;
    while (!lease->ended && g_cond_wait_until(&lease->ending, &lease->lock, due))
        continue;
    return !lease->ended;
}

static void *renew(void *data)
{
    struct lease *lease = data;
    struct shoal_error error;
    while (wait_for_renewal(lease))
        while (report_some(lease, link_ask, &error) == LINK_ANSWERED && trials_left(lease) >= MESSAGE_MAX_TRIALS)
            continue;
    return NULL;
}

static void end_renewal(struct lease *lease)
{
    g_mutex_lock(&lease->lock);
    lease->ended = true;
    g_cond_signal(&lease->ending);
    g_mutex_unlock(&lease->lock);
    if (lease->renewer)
        g_thread_join(g_steal_pointer(&lease->renewer));
}

struct lease *lease_new(struct link *link, const char *agent, const cJSON *job)
{
    struct lease *lease = g_new0(struct lease, 1);
    lease->link = link;
    lease->agent = agent;
    lease->job = job;
    g_mutex_init(&lease->lock);
    g_cond_init(&lease->ending);
    lease->renewer = g_thread_new("lease", renew, lease);
    return lease;
}

void lease_free(struct lease *lease)
{
    if (!lease)
        return;
    struct shoal_error error;
    end_renewal(lease);
    if (report_all(lease, link_ask, &error) != LINK_ANSWERED)
        log_debug("%u trials were not reported: %s", trials_left(lease), error.text);
    g_queue_clear_full(&lease->trials, (GDestroyNotify)cJSON_Delete);
    g_mutex_clear(&lease->lock);
    g_cond_clear(&lease->ending);
    g_free(lease);
}

void lease_add_trial(struct lease *lease, cJSON *trial)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->lock);
    g_queue_push_tail(&lease->trials, trial);
}

void lease_set_progress(struct lease *lease, double progress)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->lock);
    lease->progress = CLAMP(progress, 0, 1);
}

bool lease_is_lost(struct lease *lease)
{
    return g_atomic_int_get(&lease->lost);
}

enum link_status lease_finish(struct lease *lease, const cJSON *finish, struct shoal_error *error)
{
    g_autoptr(cJSON) reply = NULL;
    end_renewal(lease);
    enum link_status status = report_all(lease, link_insist, error);
    if (status == LINK_ANSWERED)
        status = link_insist(lease->link, MESSAGE_FINISH, finish, &reply, error);
    if (status == LINK_ANSWERED && !json_flag(reply, "held"))
        g_atomic_int_set(&lease->lost, 1);
    return status;
}
