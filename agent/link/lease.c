#include "agent/link/lease.h"

#include "core/log.h"

struct lease {
    struct link *link;
    const char *agent;
    const cJSON *job;
    struct stopwatch *measuring;
    GThread *renewer;
    gint lost;
    bool refused; /* it and its cause are the reporting thread's */
    struct shoal_error refusal;

    GMutex lock; /* for what follows */
    GCond ending;
    bool ended;
    double progress, searched_s;
    GQueue trials; /* not acknowledged yet; only the one thread that is reporting removes any */
};

enum {
    RENEW_EVERY_US = G_USEC_PER_SEC,
    RETRY_AFTER_US = G_USEC_PER_SEC / 4,
};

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

/* Adds the oldest trials to the request. They are forgotten once it is answered. */
static enum link_status send_with_trials(struct lease *lease, link_asker *ask, enum message_type type, cJSON *request,
                                         cJSON **next, struct shoal_error *error)
{
    g_autoptr(cJSON) reply = NULL;
    cJSON *trials = cJSON_AddArrayToObject(request, "trials");
    int count = 0;
    cJSON_AddNumberToObject(request, "measured_s", stopwatch_seconds(lease->measuring));
    g_mutex_lock(&lease->lock);
    cJSON_AddNumberToObject(request, "progress", lease->progress);
    cJSON_AddNumberToObject(request, "searched_s", lease->searched_s);
    for (GList *trial = lease->trials.head; trial && count < MESSAGE_MAX_TRIALS; trial = trial->next, count++)
        cJSON_AddItemToArray(trials, cJSON_Duplicate(trial->data, true));
    g_mutex_unlock(&lease->lock);

    enum link_status status = ask(lease->link, type, request, &reply, error);
    if (status == LINK_UNANSWERED)
        return status;
    if (status == LINK_REFUSED) {
        lease->refused = true;
        lease->refusal = *error;
    }
    if (!json_flag(reply, "held"))
        g_atomic_int_set(&lease->lost, 1);
    if (next && json_get(reply, "job"))
        *next = cJSON_DetachItemFromObjectCaseSensitive(reply, "job");
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->lock);
    for (; count > 0; count--)
        cJSON_Delete(g_queue_pop_head(&lease->trials));
    return status;
}

static enum link_status report_some(struct lease *lease, link_asker *ask, struct shoal_error *error)
{
    g_autoptr(cJSON) request = lease_message(lease, MESSAGE_REPORT);
    return send_with_trials(lease, ask, MESSAGE_REPORT, request, NULL, error);
}

static enum link_status report_down_to(struct lease *lease, guint left, link_asker *ask, struct shoal_error *error)
{
    enum link_status status = LINK_ANSWERED;
    while (status == LINK_ANSWERED && trials_left(lease) > left && !lease_is_lost(lease))
        status = report_some(lease, ask, error);
    return status;
}

/* Returns false when the lease has ended. */
static bool wait_for_renewal(struct lease *lease, gint64 pause_us)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->lock);
    gint64 due = g_get_monotonic_time() + pause_us;
    while (!lease->ended && g_cond_wait_until(&lease->ending, &lease->lock, due))
        continue;
    return !lease->ended;
}

static void *renew(void *data)
{
    struct lease *lease = data;
    struct shoal_error error;
    enum link_status status = LINK_ANSWERED;
    while (wait_for_renewal(lease, status == LINK_ANSWERED ? RENEW_EVERY_US : RETRY_AFTER_US)) {
        status = report_some(lease, link_ask, &error);
        if (status == LINK_ANSWERED)
            status = report_down_to(lease, MESSAGE_MAX_TRIALS - 1, link_ask, &error);
    }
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

struct lease *lease_new(struct link *link, const char *agent, const cJSON *job, struct stopwatch *measuring)
{
    struct lease *lease = g_new0(struct lease, 1);
    lease->link = link;
    lease->agent = agent;
    lease->job = job;
    lease->measuring = measuring;
    g_mutex_init(&lease->lock);
    g_cond_init(&lease->ending);
    lease->renewer = g_thread_new("lease", renew, lease);
    return lease;
}

bool lease_free(struct lease *lease, struct shoal_error *error)
{
    struct shoal_error unheard;
    end_renewal(lease);
    if (report_down_to(lease, 0, link_ask, &unheard) != LINK_ANSWERED)
        log_debug("%u trials were not reported: %s", trials_left(lease), unheard.text);
    bool refused = lease->refused;
    if (refused)
        *error = lease->refusal;
    g_queue_clear_full(&lease->trials, (GDestroyNotify)cJSON_Delete);
    g_mutex_clear(&lease->lock);
    g_cond_clear(&lease->ending);
    g_free(lease);
    return !refused;
}

void lease_add_trial(struct lease *lease, const struct reported_trial *trial)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddNumberToObject(item, "number", trial->number);
    json_add_text(item, "solver", trial->solver);
    json_add_text(item, "config", trial->config);
    json_add_text(item, "outcome", outcome_name(trial->outcome));
    if (outcome_has_time(trial->outcome))
        cJSON_AddNumberToObject(item, "time_ms", trial->time_ms);
    json_add_text(item, "message", trial->outcome == OUTCOME_OK ? NULL : trial->message);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->lock);
    g_queue_push_tail(&lease->trials, item);
}

void lease_set_progress(struct lease *lease, double progress, double searched_s)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->lock);
    lease->progress = CLAMP(progress, 0, 1);
    lease->searched_s = searched_s;
}

bool lease_is_lost(struct lease *lease)
{
    return g_atomic_int_get(&lease->lost);
}

enum link_status lease_ask(struct lease *lease, enum message_type type, const cJSON *request, cJSON **reply,
                           struct shoal_error *error)
{
    enum link_status status = link_insist(lease->link, type, request, reply, error);
    if (status == LINK_ANSWERED && !json_flag(*reply, "held"))
        g_atomic_int_set(&lease->lost, 1);
    return status;
}

/* A finish carries the last trials, so a short job costs one request. */
enum link_status lease_end(struct lease *lease, enum message_type type, cJSON *request, cJSON **next,
                           struct shoal_error *error)
{
    end_renewal(lease);
    enum link_status status =
        report_down_to(lease, type == MESSAGE_FINISH ? MESSAGE_MAX_TRIALS : 0, link_insist, error);
    if (status != LINK_ANSWERED || lease_is_lost(lease))
        return status;
    return type == MESSAGE_FINISH ? send_with_trials(lease, link_insist, type, request, next, error)
                                  : link_insist(lease->link, type, request, NULL, error);
}
