/* Tells ThreadSanitizer what GLib and cJSON do. They are not instrumented, and GLib locks with bare futexes, so it
 * would see neither the order that a lock gives nor a race on a container. These definitions are hidden: they take the
 * program's own calls, and pass each on to the library. */
#include <cjson/cJSON.h>
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>
#include <stdatomic.h>

static void *find_real(_Atomic(void *) *known, const char *name)
{
    if (!atomic_load_explicit(known, memory_order_relaxed))
        atomic_store_explicit(known, dlsym(RTLD_NEXT, name), memory_order_relaxed);
    return atomic_load_explicit(known, memory_order_relaxed);
}

#define REAL(name)                                                                                                     \
    ({                                                                                                                 \
        static _Atomic(void *) known;                                                                                  \
        (__typeof__(name) *)find_real(&known, #name);                                                                  \
    })

static void note_locked(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

static void note_unlocking(GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    note_locked(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    note_unlocking(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_mutex_clear(GMutex *mutex)
{
    __tsan_mutex_destroy(mutex, 0);
    REAL(g_mutex_clear)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    note_unlocking(mutex);
    REAL(g_cond_wait)(cond, mutex);
    note_locked(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time)
{
    note_unlocking(mutex);
    gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
    note_locked(mutex);
    return signalled;
}

void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

/* The queue's own node is not watched, since the taker frees it before it can be told of the giver. */
void g_async_queue_push(GAsyncQueue *queue, gpointer data)
{
    __tsan_release(queue);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    REAL(g_async_queue_push)(queue, data);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

gpointer g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
    gpointer data = REAL(g_async_queue_timeout_pop)(queue, timeout);
    if (data)
        __tsan_acquire(queue);
    return data;
}

/* Each holder of a counted object comes before the one that frees it. The lock, which the sanitizer does not see, keeps
 * the notes in the order of the counts. Freeing one object may release another. */
static GMutex counting;
static _Thread_local int depth;

static void begin_release(void *object)
{
    if (depth++ == 0)
        REAL(g_mutex_lock)(&counting);
    __tsan_release(object);
    __tsan_acquire(object);
}

static void end_release(void)
{
    if (--depth == 0)
        REAL(g_mutex_unlock)(&counting);
}

void g_bytes_unref(GBytes *bytes)
{
    if (!bytes)
        return;
    begin_release(bytes);
    REAL(g_bytes_unref)(bytes);
    end_release();
}

void g_rc_box_release_full(gpointer mem_block, GDestroyNotify clear_func)
{
    begin_release(mem_block);
    REAL(g_rc_box_release_full)(mem_block, clear_func);
    end_release();
}

/* A call counts as a read or a write of its container's first byte. */
static void note_read(const void *container)
{
    if (container)
        (void)*(const volatile char *)container;
}

static void note_write(void *container)
{
    if (container)
        *(volatile char *)container = *(volatile char *)container;
}

#define FIRST(first, ...) first
#define USES(access, type, name, parameters, ...)                                                                      \
    type name parameters                                                                                               \
    {                                                                                                                  \
        note_##access(FIRST(__VA_ARGS__, 0));                                                                          \
        return REAL(name)(__VA_ARGS__);                                                                                \
    }

// clang-format off
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
USES(write, void, g_queue_push_head, (GQueue *c, gpointer item), c, item)
USES(write, void, g_queue_push_tail, (GQueue *c, gpointer item), c, item)
USES(write, void, g_queue_push_head_link, (GQueue *c, GList *link), c, link)
USES(write, gpointer, g_queue_pop_head, (GQueue *c), c)
USES(write, gpointer, g_queue_pop_tail, (GQueue *c), c)
USES(write, gboolean, g_queue_remove, (GQueue *c, gconstpointer item), c, item)
USES(write, void, g_queue_unlink, (GQueue *c, GList *link), c, link)
USES(write, void, g_queue_delete_link, (GQueue *c, GList *link), c, link)
USES(read, gboolean, g_queue_is_empty, (GQueue *c), c)
USES(read, gpointer, g_queue_peek_head, (GQueue *c), c)
USES(read, GList *, g_queue_find_custom, (GQueue *c, gconstpointer item, GCompareFunc compare), c, item, compare)
USES(write, gboolean, g_hash_table_add, (GHashTable *c, gpointer key), c, key)
USES(write, gboolean, g_hash_table_insert, (GHashTable *c, gpointer key, gpointer value), c, key, value)
USES(write, gboolean, g_hash_table_replace, (GHashTable *c, gpointer key, gpointer value), c, key, value)
USES(write, gboolean, g_hash_table_remove, (GHashTable *c, gconstpointer key), c, key)
USES(write, void, g_hash_table_remove_all, (GHashTable *c), c)
USES(read, gboolean, g_hash_table_contains, (GHashTable *c, gconstpointer key), c, key)
USES(read, gpointer, g_hash_table_lookup, (GHashTable *c, gconstpointer key), c, key)
USES(read, guint, g_hash_table_size, (GHashTable *c), c)
USES(write, void, g_ptr_array_add, (GPtrArray *c, gpointer item), c, item)
USES(write, gpointer, g_ptr_array_remove_index, (GPtrArray *c, guint index), c, index)
USES(write, GArray *, g_array_append_vals, (GArray *c, gconstpointer items, guint count), c, items, count)
USES(write, cJSON_bool, cJSON_AddItemToArray, (cJSON *c, cJSON *item), c, item)
USES(write, cJSON_bool, cJSON_AddItemToObject, (cJSON *c, const char *name, cJSON *item), c, name, item)
USES(read, cJSON *, cJSON_GetObjectItemCaseSensitive, (const cJSON *c, const char *name), c, name)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// clang-format on
