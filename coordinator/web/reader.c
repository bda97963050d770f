#include "coordinator/web/reader.h"

#include "coordinator/web/allowance.h"
#include "coordinator/web/routes.h"
#include "core/clock.h"

#include <microhttpd.h>

#define SHARE 0.03
#define BURST_S 5.0
#define PLENTY 0.1 /* of the burst */
#define PATIENCE_S 10.0
#define YOUNG_S 2.0
#define OLD_S 30.0

enum {
    MOST_KEPT_BYTES = 16 << 20,
    ENTRY_BYTES = 256,
};

struct kept {
    struct response response;
    gint64 made;
    double cost_s;
};

struct reader {
    const gint *closing;
    struct allowance allowance;
    GMutex turn; /* to use the store */
    struct store *store;
    GMutex lock; /* of the rest */
    GHashTable *kept;
    size_t kept_bytes;
};

static void free_kept(void *kept)
{
    g_bytes_unref(((struct kept *)kept)->response.body);
    g_free(kept);
}

struct reader *reader_new(const struct store *store, const gint *closing, struct shoal_error *error)
{
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){.closing = closing,
                              .allowance = {.share = SHARE, .burst_s = BURST_S},
                              .store = store_open_another(store, store_reading_session, error),
                              .kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_kept)};
    if (!reader->store)
        g_clear_pointer(&reader, reader_free);
    return reader;
}

void reader_free(struct reader *reader)
{
    if (!reader)
        return;
    store_close(reader->store);
    g_hash_table_unref(reader->kept);
    g_free(reader);
}

/* A response that was begun after the question came is as good as a new one. No single one may take over a quarter
 * of the share. */
static bool recall(struct reader *reader, const struct question *question, gint64 asked, struct response *response)
{
    double used = allowance_spend(&reader->allowance, 0);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&reader->lock);
    const struct kept *kept = g_hash_table_lookup(reader->kept, question->text);
    if (!kept)
        return false;
    double oldest_s = used < PLENTY ? 0 : used >= 1 ? OLD_S : CLAMP(kept->cost_s * 4 / SHARE, YOUNG_S, OLD_S);
    if (kept->made < asked && seconds_since(kept->made) >= oldest_s)
        return false;
    *response = kept->response;
    g_bytes_ref(response->body);
    return true;
}

static void keep(struct reader *reader, const struct question *question, struct kept kept)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&reader->lock);
    if (reader->kept_bytes > MOST_KEPT_BYTES) {
        g_hash_table_remove_all(reader->kept);
        reader->kept_bytes = 0;
    }
    reader->kept_bytes += g_bytes_get_size(kept.response.body) + strlen(question->text) + ENTRY_BYTES;
    g_bytes_ref(kept.response.body);
    g_hash_table_insert(reader->kept, g_strdup(question->text), g_memdup2(&kept, sizeof kept));
}

struct response reader_respond(struct reader *reader, const struct question *question)
{
    gint64 asked = g_get_monotonic_time();
    struct response response;
    if (recall(reader, question, asked, &response))
        return response;
    g_autoptr(GMutexLocker) turn G_GNUC_UNUSED = g_mutex_locker_new(&reader->turn);
    if (recall(reader, question, asked, &response))
        return response;
    double patience_s = PATIENCE_S - seconds_since(asked);
    if (patience_s <= 0 || !allowance_await(&reader->allowance, patience_s, reader->closing))
        return response_busy();
    gint64 began = g_get_monotonic_time();
    response = routes_respond(reader->store, question);
    /* Waiting for a database that is away is no work. */
    if (response.status != MHD_HTTP_SERVICE_UNAVAILABLE || store_is_connected(reader->store))
        allowance_spend(&reader->allowance, seconds_since(began));
    if (response.status == MHD_HTTP_OK)
        keep(reader, question, (struct kept){response, began, seconds_since(began)});
    return response;
}
