#include "coordinator/web/gatekeeper.h"

#include "coordinator/store/access.h"
#include "core/clock.h"
#include "core/log.h"

#define YOUNG_S 0.5

struct gatekeeper {
    GMutex lock;
    struct store *store;
    cJSON *hashes; /* NULL while the store is away */
    gint64 read;
};

struct gatekeeper *gatekeeper_new(const struct store *store, struct shoal_error *error)
{
    struct gatekeeper *gatekeeper = g_new0(struct gatekeeper, 1);
    gatekeeper->store = store_open_another(store, store_reading_session, error);
    if (!gatekeeper->store)
        g_clear_pointer(&gatekeeper, gatekeeper_free);
    return gatekeeper;
}

void gatekeeper_free(struct gatekeeper *gatekeeper)
{
    if (!gatekeeper)
        return;
    store_close(gatekeeper->store);
    cJSON_Delete(gatekeeper->hashes);
    g_free(gatekeeper);
}

enum admittance gatekeeper_judge(struct gatekeeper *gatekeeper, const char *token)
{
    g_autofree char *hash = access_hash(token ? token : "");
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&gatekeeper->lock);
    if (seconds_since(gatekeeper->read) >= YOUNG_S) {
        struct shoal_error error;
        cJSON_Delete(gatekeeper->hashes);
        gatekeeper->hashes = access_readers(gatekeeper->store, &error);
        gatekeeper->read = g_get_monotonic_time();
        if (!gatekeeper->hashes)
            log_debug("HTTP: %s", error.text);
    }
    return !gatekeeper->hashes ? STORE_IS_AWAY : json_flag(gatekeeper->hashes, hash) ? ADMITTED : REFUSED;
}
