#include "agent/compile/pool.h"

#include "agent/compile/code_cache.h"
#include "core/error.h"
#include "core/log.h"
#include "kernels/plan.h"

struct pool {
    const struct child_setup *setup;
    double timeout_s;
    char *cache_folder;
    GPtrArray *threads;
    gint cache_warned;

    GMutex lock; /* for what follows, and for each compilation's `users` and `ended` */
    GCond changed;
    GQueue waiting;
    GHashTable *by_key; /* the compilations that have users */
    bool closing;
};

struct compilation {
    struct pool *pool;
    int users; /* the thread that compiles it is one */
    char *key;
    struct shoal_target target;
    GBytes *source;
    bool ended;
    enum outcome outcome;
    bool blames_host;
    GBytes *code;
    struct shoal_error error;
};

enum {
    TRIVIAL_TIMEOUT_S = 60
};

static enum transfer ask(struct child *child, const char *action, const struct shoal_target *target, GBytes *body,
                         double timeout_s, struct frame *reply, struct shoal_error *error)
{
    SCOPED_FRAME request = frame_request(action, body);
    json_add_text(request.head, "target", target->name);
    return child_call(child, &request, timeout_s, reply, error);
}

static bool compiles_anything(struct child *child, const struct shoal_target *target, struct shoal_error *error)
{
    static const char trivial[] = "typedef int nothing;\n";
    g_autoptr(GBytes) source = g_bytes_new_static(trivial, strlen(trivial));
    SCOPED_FRAME reply = {0};
    return (ask(child, "compile", target, source, TRIVIAL_TIMEOUT_S, &reply, error) == TRANSFER_DONE &&
            frame_succeeded(&reply, error)) ||
           fail_within(error, "the compiler does not work on this host");
}

static void compile(struct pool *pool, struct child *child, struct compilation *compilation)
{
    SCOPED_FRAME reply = {0};
    struct shoal_error *error = &compilation->error;
    enum transfer transfer =
        ask(child, "compile", &compilation->target, compilation->source, pool->timeout_s, &reply, error);
    if (transfer != TRANSFER_DONE || !frame_succeeded(&reply, error)) {
        compilation->outcome = transfer == TRANSFER_LATE ? OUTCOME_TIMEOUT : OUTCOME_COMPILE_ERROR;
        compilation->blames_host = !compiles_anything(child, &compilation->target, error);
        return;
    }
    compilation->code = g_steal_pointer(&reply.body);
    log_debug("compiled %.16s for %s", compilation->key, compilation->target.name);
    if (!code_cache_put(pool->cache_folder, compilation->key, compilation->code, error) &&
        g_atomic_int_compare_and_exchange(&pool->cache_warned, 0, 1))
        log_warning("going on without the code cache: %s", error->text);
}

/* NULL when the pool closes. */
static struct compilation *take_waiting(struct pool *pool)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    while (!pool->closing && g_queue_is_empty(&pool->waiting))
        g_cond_wait(&pool->changed, &pool->lock);
    struct compilation *compilation = g_queue_pop_head(&pool->waiting);
    if (compilation)
        compilation->users++;
    return compilation;
}

static void *run_thread(void *data)
{
    struct pool *pool = data;
    struct child *child = child_new(pool->setup, "compile");
    for (struct compilation *compilation = NULL; (compilation = take_waiting(pool));) {
        compile(pool, child, compilation);
        g_mutex_lock(&pool->lock);
        compilation->ended = true;
        g_cond_broadcast(&pool->changed);
        g_mutex_unlock(&pool->lock);
        compilation_release(compilation);
    }
    child_free(child);
    return NULL;
}

struct pool *pool_new(const struct child_setup *setup, int size, double timeout_s, const char *cache_folder)
{
    struct pool *pool = g_new0(struct pool, 1);
    pool->setup = setup;
    pool->timeout_s = timeout_s;
    pool->cache_folder = g_strdup(cache_folder);
    pool->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->changed);
    pool->threads = g_ptr_array_new();
    for (int i = 0; i < size; i++)
        g_ptr_array_add(pool->threads, g_thread_new("compile", run_thread, pool));
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    g_mutex_lock(&pool->lock);
    pool->closing = true;
    g_cond_broadcast(&pool->changed);
    g_mutex_unlock(&pool->lock);
    for (guint i = 0; i < pool->threads->len; i++)
        g_thread_join(pool->threads->pdata[i]);
    g_ptr_array_unref(pool->threads);
    g_hash_table_unref(pool->by_key);
    g_mutex_clear(&pool->lock);
    g_cond_clear(&pool->changed);
    g_free(pool->cache_folder);
    g_free(pool);
}

int pool_size(const struct pool *pool)
{
    return (int)pool->threads->len;
}

bool pool_find_compiler(struct pool *pool, struct toolchain *toolchain, struct shoal_error *error)
{
    struct child *child = child_new(pool->setup, "compile");
    SCOPED_FRAME reply = {0};
    bool found = ask(child, "name", &toolchain->target, NULL, TRIVIAL_TIMEOUT_S, &reply, error) == TRANSFER_DONE &&
                 frame_succeeded(&reply, error);
    g_strlcpy(toolchain->compiler, json_text(reply.head, "name"), sizeof toolchain->compiler);
    child_free(child);
    return found;
}

struct compilation *pool_request(struct pool *pool, const struct toolchain *toolchain, const struct shoal_plan *plan)
{
    g_autofree struct compilation *fresh = g_new0(struct compilation, 1);
    fresh->pool = pool;
    fresh->users = 1;
    fresh->target = toolchain->target;
    char *text = plan_text(plan, &toolchain->target, &fresh->error);
    if (!text) {
        fresh->ended = true;
        fresh->outcome = OUTCOME_COMPILE_ERROR;
        return g_steal_pointer(&fresh);
    }
    g_autoptr(GBytes) source = g_bytes_new_with_free_func(text, strlen(text), free, text);
    g_autofree char *key = code_cache_key(&toolchain->target, toolchain->compiler, text);

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    struct compilation *shared = g_hash_table_lookup(pool->by_key, key);
    if (shared) {
        shared->users++;
        return shared;
    }
    fresh->key = g_steal_pointer(&key);
    fresh->source = g_steal_pointer(&source);
    fresh->code = code_cache_get(pool->cache_folder, fresh->key);
    fresh->ended = fresh->code != NULL;
    g_hash_table_insert(pool->by_key, fresh->key, fresh);
    if (!fresh->ended) {
        g_queue_push_tail(&pool->waiting, fresh);
        g_cond_broadcast(&pool->changed);
    }
    return g_steal_pointer(&fresh);
}

enum outcome compilation_wait(struct compilation *compilation, GBytes **code, struct shoal_error *error)
{
    struct pool *pool = compilation->pool;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    while (!compilation->ended)
        g_cond_wait(&pool->changed, &pool->lock);
    *code = compilation->code;
    if (compilation->outcome != OUTCOME_OK)
        *error = compilation->error;
    return compilation->outcome;
}

bool compilation_blames_host(const struct compilation *compilation)
{
    return compilation->blames_host;
}

void compilation_release(struct compilation *compilation)
{
    if (!compilation)
        return;
    struct pool *pool = compilation->pool;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    if (--compilation->users > 0)
        return;
    if (compilation->key)
        g_hash_table_remove(pool->by_key, compilation->key);
    g_queue_remove(&pool->waiting, compilation);
    g_bytes_unref(compilation->source);
    g_bytes_unref(compilation->code);
    g_free(compilation->key);
    g_free(compilation);
}
