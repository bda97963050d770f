#include "agent/job/preview.h"

#include "agent/job/briefing.h"
#include "agent/job/solvers.h"
#include "agent/link/facts.h"
#include "core/log.h"
#include "kernels/plan.h"

enum {
    NEAR = 24,
    IN_SIGHT = 48, /* jobs */
    ROOM_WAIT_MS = 20,
};

struct coming {
    cJSON *job, *facts;
    bool rehearsed, needs_device;
    guint seen_at; /* the value of `begun` when it was last looked at */
};

struct preview {
    const struct job_tools *tools;
    const struct toolchain *toolchain;
    GThread *thread;
    GQueue coming; /* the thread's own */

    GMutex lock; /* for what follows */
    GCond changed;
    GQueue begun_ids; /* that the thread has not yet seen */
    cJSON *next_job, *next_neighbours;
    bool next_is_rehearsed;
    bool ended;
};

/* What the thread knows of the device. */
struct position {
    char *job_id;
    guint begun;
    bool foreseen;      /* its job was the first of those that were coming */
    bool next_is_known; /* the job after it has been published */
    bool at_end;        /* the coordinator had nothing more to show */
};

static void free_coming(void *data)
{
    struct coming *coming = data;
    cJSON_Delete(coming->job);
    cJSON_Delete(coming->facts);
    g_free(coming);
}

/* Whether the job is still worth compiling for. */
static bool await_room(struct preview *preview, const struct coming *coming)
{
    for (bool room = false; !room;) {
        room = pool_await_room(preview->tools->pool, ROOM_WAIT_MS);
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);
        if (preview->ended || preview->begun_ids.length > NEAR ||
            g_queue_find_custom(&preview->begun_ids, json_text(coming->job, "id"), (GCompareFunc)strcmp))
            return false;
    }
    return true;
}

/* With no lessons of its family yet, a smart search has nothing to rehearse by. */
static void compile_for(struct preview *preview, struct coming *coming, bool near)
{
    struct shoal_error ignored;
    const struct assignment assignment = {.job = coming->job, .facts = coming->facts};
    g_auto(tuning_t) tuning = tuning_start(preview->tools, preview->toolchain, &assignment);
    coming->rehearsed = true;
    if (!await_room(preview, coming) || !solvers_choose(&tuning, &ignored) || tuning.solvers->len == 0 ||
        !briefing_start_search(&tuning, true, &ignored))
        return;
    coming->needs_device = true;
    coming->rehearsed = near && (tuning.has_family || !g_str_equal(json_text(coming->job, "search"), "smart"));

    SCOPED_PLAN reference = {0};
    tuning.operation->reference(tuning.problem.data, &preview->toolchain->target, &reference);
    pool_request_ahead(preview->tools->pool, preview->toolchain, &reference);
    size_t most = coming->rehearsed ? SIZE_MAX : search_required(tuning.search);
    struct proposal proposal;
    for (size_t i = 0; i < most && await_room(preview, coming) && search_next(tuning.search, &proposal); i++) {
        SCOPED_PLAN plan = {0};
        tuning_plan(&tuning, proposal, &plan);
        pool_request_ahead(preview->tools->pool, preview->toolchain, &plan);
    }
}

static struct coming *fetch(const struct preview *preview, const char *job_id)
{
    struct shoal_error error;
    struct link *link = preview->tools->link;
    g_autoptr(cJSON) request = message_new(MESSAGE_PREVIEW, preview->toolchain->agent);
    json_add_text(request, "job", job_id);
    g_autoptr(cJSON) reply = link_try(link, MESSAGE_PREVIEW, request, &error);
    g_autoptr(cJSON) facts = cJSON_CreateArray();
    if (!json_get(reply, "job") ||
        facts_fetch(link, link_ask, preview->toolchain->agent, json_get(reply, "job"), facts, &error) != LINK_ANSWERED)
        return NULL;
    struct coming coming = {.job = cJSON_DetachItemFromObjectCaseSensitive(reply, "job"),
                            .facts = g_steal_pointer(&facts)};
    log_debug("%s: previewed", json_text(coming.job, "key"));
    return g_memdup2(&coming, sizeof coming);
}

/* Its neighbours lack only the lessons of the job that is running. */
static void publish_next(struct preview *preview, const struct coming *next)
{
    g_autoptr(cJSON) neighbours = facts_fetch_neighbours(preview->tools->link, preview->toolchain->agent, next->job);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);
    if (preview->begun_ids.length > 0)
        return;
    preview->next_job = cJSON_Duplicate(next->job, true);
    preview->next_neighbours = g_steal_pointer(&neighbours);
    preview->next_is_rehearsed = next->rehearsed;
}

/* False when there is nothing to do until the device begins another job. */
static bool step(struct preview *preview, struct position *position)
{
    const struct coming *next = g_queue_peek_head(&preview->coming);
    if (position->foreseen && !position->next_is_known && next && next->needs_device) {
        position->next_is_known = true;
        publish_next(preview, next);
    }
    guint place = 0;
    for (GList *link = preview->coming.head; link && place < NEAR; link = link->next, place++) {
        struct coming *coming = link->data;
        if (!coming->rehearsed && coming->seen_at != position->begun) {
            coming->seen_at = position->begun;
            compile_for(preview, coming, true);
            return true;
        }
    }
    if (position->at_end || preview->coming.length >= IN_SIGHT)
        return false;
    struct coming *coming = fetch(preview, position->job_id);
    position->at_end = !coming;
    if (!coming)
        return false;
    coming->seen_at = position->begun;
    g_queue_push_tail(&preview->coming, coming);
    compile_for(preview, coming, preview->coming.length <= NEAR);
    return true;
}

static int compare_id(const void *coming, const void *id)
{
    return strcmp(json_text(((const struct coming *)coming)->job, "id"), id);
}

/* In a fleet, other devices take most of the jobs that this one has previewed, at about the rate of its own. */
static void pass(struct preview *preview, const char *job_id)
{
    GList *same = g_queue_find_custom(&preview->coming, job_id, compare_id);
    for (int count = same ? g_queue_link_index(&preview->coming, same) + 1 : 1; count > 0 && preview->coming.head;
         count--)
        free_coming(g_queue_pop_head(&preview->coming));
}

/* False at the end. */
static bool catch_up(struct preview *preview, struct position *position, bool waits)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);

    while (waits && !preview->ended && preview->begun_ids.length == 0)
        g_cond_wait(&preview->changed, &preview->lock);
    while (preview->begun_ids.length > 0) {
        g_free(position->job_id);
        *position = (struct position){.job_id = g_queue_pop_head(&preview->begun_ids), .begun = position->begun + 1};
        position->foreseen = preview->coming.head && compare_id(preview->coming.head->data, position->job_id) == 0;
        pass(preview, position->job_id);
    }

    return !preview->ended;
}

static void *run(void *data)
{
    struct position position = {0};
    for (bool busy = false; catch_up(data, &position, !busy);)
        busy = step(data, &position);
    g_free(position.job_id);
    return NULL;
}

struct preview *preview_new(const struct job_tools *tools, const struct toolchain *toolchain)
{
    struct preview *preview = g_new0(struct preview, 1);
    preview->tools = tools;
    preview->toolchain = toolchain;
    g_mutex_init(&preview->lock);
    g_cond_init(&preview->changed);
    preview->thread = g_thread_new("preview", run, preview);
    return preview;
}

void preview_free(struct preview *preview)
{
    if (!preview)
        return;
    g_mutex_lock(&preview->lock);
    preview->ended = true;
    g_cond_signal(&preview->changed);
    g_mutex_unlock(&preview->lock);
    g_thread_join(preview->thread);
    g_queue_clear_full(&preview->coming, free_coming);
    g_queue_clear_full(&preview->begun_ids, g_free);
    cJSON_Delete(preview->next_job);
    cJSON_Delete(preview->next_neighbours);
    g_mutex_clear(&preview->lock);
    g_cond_clear(&preview->changed);
    g_free(preview);
}

struct foresight preview_follow(struct preview *preview, const cJSON *job)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);
    g_queue_push_tail(&preview->begun_ids, g_strdup(json_text(job, "id")));
    g_cond_signal(&preview->changed);
    g_autoptr(cJSON) foreseen = g_steal_pointer(&preview->next_job);
    g_autoptr(cJSON) neighbours = g_steal_pointer(&preview->next_neighbours);
    if (!g_str_equal(json_text(foreseen, "id"), json_text(job, "id")))
        return (struct foresight){0};
    return (struct foresight){g_steal_pointer(&neighbours), preview->next_is_rehearsed};
}

char *preview_next_key(struct preview *preview)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);
    return preview->next_job ? g_strdup(json_text(preview->next_job, "key")) : NULL;
}
