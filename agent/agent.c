#include "agent/agent.h"

#include "agent/worker.h"
#include "core/error.h"
#include "core/folder.h"
#include "core/log.h"
#include "core/stop.h"
#include "core/target.h"

#include <unistd.h>

static void free_worker(void *worker)
{
    worker_free(worker);
}

/* Returns NULL for a failure, which it has logged: the other devices go on. */
static void *run_worker(void *worker)
{
    struct shoal_error error;
    if (worker_run(worker, &error))
        return worker;
    log_error("%s", error.text);
    return NULL;
}

static bool run_workers(GPtrArray *workers, struct shoal_error *error)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    guint failures = 0;
    for (guint i = 0; i < workers->len; i++)
        g_ptr_array_add(threads, g_thread_new("worker", run_worker, workers->pdata[i]));
    for (guint i = 0; i < threads->len; i++)
        failures += g_thread_join(threads->pdata[i]) == NULL;
    return failures == 0 || shoal_fail(error, "%u of %u devices gave up", failures, workers->len);
}

static bool announce_readiness(int descriptor, struct shoal_error *error)
{
    return descriptor < 0 || (write(descriptor, "\n", 1) == 1 && close(descriptor) == 0) ||
           fail_errno(error, "cannot write to --ready-fd %d", descriptor);
}

static bool add_worker(GPtrArray *workers, struct worker *worker)
{
    if (worker)
        g_ptr_array_add(workers, worker);
    return worker != NULL;
}

static char **choose_devices(const struct agent_options *options, const struct child_setup *children,
                             struct shoal_error *error)
{
    char **devices = options->devices ? g_strdupv(options->devices) : measurer_list_gpus(children, error);
    if (!devices || *devices)
        return devices;
    g_strfreev(devices);
    if (!options->miopen_only)
        log_info("no usable GPU was found, so the device%s is the CPU",
                 options->miopen_driver ? " of Shoal's own solvers" : "");
    return g_strdupv((char *[]){"cpu", NULL});
}

static bool is_hip(const char *device)
{
    return g_str_has_prefix(device, "hip:");
}

/* The MIOpen engine needs nothing but its driver, so it does without a device that Shoal cannot open. Where Shoal can,
 * it learns the GPU's model from that. With no hip:N among the devices, it takes the first GPU that the driver sees. */
static bool open_for_both(const struct agent_options *options, const struct worker_setup *setup, const char *device,
                          bool drives, GPtrArray *workers, struct shoal_error *error)
{
    struct worker *own = is_hip(device) || !options->miopen_only ? worker_new(setup, device, error) : NULL;
    if (!own && !drives && !options->miopen_only)
        return false;
    if (!own && !options->miopen_only)
        log_warning("%s; only MIOpen's solvers are offered", error->text);
    const struct miopen_options miopen = {.driver = options->miopen_driver,
                                          .device = is_hip(device) ? device : "hip:0",
                                          .compilers = options->compilers_chosen ? options->compilers : 0,
                                          .patience_s = options->trial_timeout_s,
                                          .stop = setup->children->stop};
    struct worker *other = drives ? worker_new_miopen(setup, &miopen, is_hip(device) ? own : NULL, error) : NULL;
    if (options->miopen_only)
        g_clear_pointer(&own, worker_free);
    if (own && other && !g_str_has_prefix(device, "cuda:"))
        worker_share_device(own, other);
    add_worker(workers, own);
    return add_worker(workers, other) || !drives;
}

static bool open_devices(const struct agent_options *options, const struct worker_setup *setup, GPtrArray *workers,
                         struct shoal_error *error)
{
    g_auto(GStrv) devices = choose_devices(options, setup->children, error);
    bool any_hip = false;
    for (char **device = devices; device && *device; device++)
        any_hip = any_hip || is_hip(*device);
    for (char **device = devices; device && *device; device++) {
        bool drives = any_hip ? is_hip(*device) : device == devices;
        if (options->miopen_driver ? !open_for_both(options, setup, *device, drives, workers, error)
                                   : !add_worker(workers, worker_new(setup, *device, error)))
            return false;
    }
    return devices != NULL;
}

static bool open_builders(const struct agent_options *options, const struct worker_setup *setup, GPtrArray *workers,
                          struct shoal_error *error)
{
    static const char *const patterns[] = MESSAGE_TARGET_PATTERNS;
    struct shoal_target target;
    for (char **name = options->targets; name && *name; name++)
        if (!target_read(*name, &target, error) ||
            !add_worker(workers, worker_new_builder(setup, target.kind, target.name, error)))
            return false;
    for (enum shoal_device_kind kind = SHOAL_CPU; !options->targets && kind <= SHOAL_CUDA; kind++)
        if (!add_worker(workers, worker_new_builder(setup, kind, patterns[kind], error)))
            log_info("%s", error->text);
    return workers->len > 0 || shoal_fail(error, "this host has no compiler");
}

static bool run_devices(const struct agent_options *options, const struct worker_setup *setup,
                        struct shoal_error *error)
{
    g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func(free_worker);
    if (!(options->build_only ? open_builders : open_devices)(options, setup, workers, error))
        return false;
    for (guint i = 0; i < workers->len; i++)
        if (!worker_greet(workers->pdata[i], error))
            return false;
    return announce_readiness(options->ready_descriptor, error) && run_workers(workers, error);
}

bool agent_run(const struct agent_options *options, const struct registry *registry, struct shoal_error *error)
{
    struct child_setup children;
    if (!child_setup_open(&children, options->plugins, error))
        return false;
    g_autofree char *cache = folder_home_path("code");
    struct link *link = link_new(&options->link, children.stop, error);
    const struct pool_options compiling = {
        options->compilers, options->compile_timeout_s, cache, options->cache_bytes, link, options->build_only};
    struct pool *pool = pool_new(&children, &compiling);
    const struct worker_setup setup = {
        .name = options->name,
        .registry = registry,
        .children = &children,
        .pool = pool,
        .stock = stock_new(pool, link),
        .link = link,
        .trial_timeout_s = options->trial_timeout_s,
        .probe_tolerance = options->probe_tolerance,
        .exit_when_idle = options->exit_when_idle,
    };
    bool ran = setup.link && (run_devices(options, &setup, error) || stop_asked(children.stop));

    /* From here on the stop's deadline holds, because closing an nng 1.5 socket can hang. */
    stop_ask();
    stock_free(setup.stock);
    pool_free(pool);
    child_setup_close(&children);
    link_free(setup.link);
    return ran;
}
