#include "coordinator/web/comparer.h"

#include "coordinator/release/comparison.h"
#include "coordinator/web/allowance.h"
#include "coordinator/web/rows.h"
#include "core/clock.h"

#include <math.h>
#include <microhttpd.h>

#define SHARE 0.04
#define BURST_S 5.0
#define YOUNG_S 2.0

enum {
    MOST_KEPT = 4,
    WAIT_US = 150000,
};

/* It does not change once it is made. */
struct made {
    char *names[2];
    cJSON *outcome; /* NULL if it failed */
    struct changes changes;
    struct response failure;
    gint64 ended;
    double lasts_s;
};

struct comparer {
    const struct store *store;
    const gint *closing;
    struct allowance allowance, paging;
    GThread *thread;
    GMutex lock; /* of the rest, and of paging, so that one client at a time goes through the changes */
    GCond ended;
    struct made *making;
    GQueue kept; /* the newest first */
};

static const char *const fields[] = {"change", "target", "key", "solver", "note", "ratio", NULL};

static struct cell change_cell(const struct rows *rows, size_t row, int field)
{
    const struct result_change *change = (const struct result_change *)rows->data + row;
    const char *const texts[] = {
        change_name(change->kind), change->target, change->key, change->solver, change->note, NULL};
    const float *times = change->times_ms;
    return (struct cell){texts[field], times[0] > 0 && times[1] > 0 ? times[1] / times[0] : NAN};
}

static cJSON *change_row(const struct rows *rows, size_t row)
{
    cJSON *item = change_json((const struct result_change *)rows->data + row);
    cJSON_AddNumberToObject(item, "ratio", change_cell(rows, row, 0).number);
    return item;
}

cJSON *comparer_page(const cJSON *outcome, const struct changes *changes, const struct paging *paging)
{
    cJSON *page = cJSON_Duplicate(outcome, true);
    changes_add_counts(changes, page);
    const struct rows rows = {fields, changes->items->len, changes->items->data, change_cell, change_row, NULL};
    cJSON_AddItemToObject(page, "changes", rows_page(&rows, paging));
    return page;
}

static void free_made(void *data)
{
    struct made *made = data;
    g_free(made->names[0]);
    g_free(made->names[1]);
    cJSON_Delete(made->outcome);
    changes_clear(&made->changes);
    g_bytes_unref(made->failure.body);
    g_free(made);
}

static int compare_names(const void *made, const void *names)
{
    char *const *own = ((const struct made *)made)->names;
    return !(g_str_equal(own[0], ((char *const *)names)[0]) && g_str_equal(own[1], ((char *const *)names)[1]));
}

static void *make(void *data)
{
    struct comparer *comparer = data;
    struct made *made = comparer->making;
    struct shoal_error error;
    gint64 began = g_get_monotonic_time();
    struct store *store = store_open_another(comparer->store, NULL, &error);
    const struct comparison comparison = {{made->names[0], made->names[1]}, -1, NULL};
    made->outcome = store ? comparison_run(store, &comparison, &made->changes, &error) : NULL;
    if (!made->outcome)
        made->failure = response_failure(store, &error);
    store_close(store);
    changes_sort(&made->changes);
    allowance_spend(&comparer->allowance, seconds_since(began));
    made->ended = g_get_monotonic_time();
    made->lasts_s = made->outcome ? MAX(YOUNG_S, seconds_since(began) * 4 / SHARE) : YOUNG_S;

    g_mutex_lock(&comparer->lock);
    GList *older = g_queue_find_custom(&comparer->kept, made->names, compare_names);
    if (older || comparer->kept.length == MOST_KEPT) {
        older = older ? older : comparer->kept.tail;
        free_made(older->data);
        g_queue_delete_link(&comparer->kept, older);
    }
    g_queue_push_head(&comparer->kept, g_steal_pointer(&comparer->making));
    g_cond_broadcast(&comparer->ended);
    g_mutex_unlock(&comparer->lock);
    return NULL;
}

static const struct made *find(struct comparer *comparer, char *const *names)
{
    GList *link = g_queue_find_custom(&comparer->kept, names, compare_names);
    return link ? link->data : NULL;
}

/* Holds the lock. An older comparison serves until the new one is there. */
static const struct made *find_or_make(struct comparer *comparer, char *const *names)
{
    const struct made *made = find(comparer, names);
    if ((made && seconds_since(made->ended) < made->lasts_s) || comparer->making ||
        !allowance_await(&comparer->allowance, 0, comparer->closing))
        return made;
    g_clear_pointer(&comparer->thread, g_thread_join);
    comparer->making = g_new(struct made, 1);
    *comparer->making = (struct made){.names = {g_strdup(names[0]), g_strdup(names[1])}, .changes = changes_start()};
    comparer->thread = g_thread_new("compare", make, comparer);
    for (gint64 end = g_get_monotonic_time() + WAIT_US; comparer->making;)
        if (!g_cond_wait_until(&comparer->ended, &comparer->lock, end))
            break;
    return find(comparer, names);
}

struct response comparer_respond(struct comparer *comparer, const struct question *question)
{
    struct shoal_error error;
    if (!question_check_sort(question, fields, &error))
        return response_error(MHD_HTTP_BAD_REQUEST, "%s", error.text);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&comparer->lock);
    const struct made *made = find_or_make(comparer, question->path + 2);
    if (!made)
        return response_text(MHD_HTTP_ACCEPTED, "application/json", g_strdup("{\"pending\":true}"));
    if (!made->outcome)
        return (struct response){made->failure.status, made->failure.type, g_bytes_ref(made->failure.body)};
    if (!allowance_await(&comparer->paging, 0, comparer->closing))
        return response_busy();
    gint64 began = g_get_monotonic_time();
    g_autoptr(cJSON) page = comparer_page(made->outcome, &made->changes, &question->paging);
    allowance_spend(&comparer->paging, seconds_since(began));
    return response_json(MHD_HTTP_OK, page);
}

struct comparer *comparer_new(const struct store *store, const gint *closing)
{
    struct comparer *comparer = g_new(struct comparer, 1);
    const struct allowance allowance = {.share = SHARE, .burst_s = BURST_S};
    *comparer = (struct comparer){.store = store, .closing = closing, .allowance = allowance, .paging = allowance};
    return comparer;
}

void comparer_free(struct comparer *comparer)
{
    if (!comparer)
        return;
    g_clear_pointer(&comparer->thread, g_thread_join);
    g_queue_clear_full(&comparer->kept, free_made);
    g_cond_clear(&comparer->ended);
    g_free(comparer);
}
