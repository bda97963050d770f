#include "kernels/device/gpu.h"

#include "core/error.h"

struct gpu {
    struct device device;
    struct gpu_runtime runtime;
    gpu_stream stream;
    gpu_event began, ended;
};

/* Calls a member of the vendor's table, and checks its status. */
#define CALL(gpu, what, error, member, ...)                                                                            \
    vendor_check(&(gpu)->runtime, (gpu)->runtime.member(__VA_ARGS__), what, error)

static bool capacity(struct device *device, size_t *bytes, struct shoal_error *error)
{
    size_t total = 0;
    return CALL((struct gpu *)device, "read the free memory", error, memory_info, bytes, &total);
}

static void *allocate(struct device *device, size_t size, struct shoal_error *error)
{
    gpu_pointer memory = NULL;
    if (CALL((struct gpu *)device, "allocate memory", error, allocate, &memory, size))
        return memory;
    error_prepend(error, "%zu bytes", size);
    return NULL;
}

static bool release(struct device *device, void *memory, size_t size, struct shoal_error *error)
{
    (void)size;
    return CALL((struct gpu *)device, "release memory", error, release, memory);
}

static bool fill(struct device *device, void *memory, int byte, size_t size, struct shoal_error *error)
{
    struct gpu *gpu = (struct gpu *)device;
    return CALL(gpu, "fill memory", error, fill, memory, (unsigned char)byte, size, gpu->stream) &&
           CALL(gpu, "fill memory", error, stream_wait, gpu->stream);
}

static bool read_memory(struct device *device, void *host, const void *memory, size_t size, struct shoal_error *error)
{
    return CALL((struct gpu *)device, "read memory", error, read, host, (gpu_pointer)memory, size);
}

static struct module *load(struct device *device, const void *code, size_t size, struct shoal_error *error)
{
    (void)size;
    gpu_module module = NULL;
    return CALL((struct gpu *)device, "load code", error, module_load, &module, code) ? module : NULL;
}

static bool unload(struct device *device, struct module *module, struct shoal_error *error)
{
    return CALL((struct gpu *)device, "unload code", error, module_unload, module);
}

/* A launch with all that the vendor's call takes. */
struct ready {
    gpu_map maps[SHOAL_MAX_MAPS];
    struct buffers buffers;
    gpu_function kernel;
};

static bool prepare(struct gpu *gpu, gpu_module module, const struct shoal_plan *plan, int index, struct ready *all,
                    struct shoal_error *error)
{
    const struct gpu_runtime *runtime = &gpu->runtime;
    const struct vendor *vendor = runtime->vendor;
    const struct shoal_launch *launch = &plan->launches[index];
    struct ready *ready = &all[index];
    if (!CALL(gpu, "find the kernel", error, module_function, &ready->kernel, module, launch->kernel))
        return false;
    unsigned most = launch->shared_bytes;
    for (int earlier = 0; earlier < index; earlier++)
        if (all[earlier].kernel == ready->kernel && plan->launches[earlier].shared_bytes > most)
            most = plan->launches[earlier].shared_bytes;
    if (vendor->allow_shared && most > 0 &&
        !vendor_check(runtime, vendor->allow_shared(runtime, ready->kernel, most), "get shared memory", error))
        return false;
    if (launch->map_count > 0 && !vendor->encode_map)
        return shoal_fail(error, "%s has no tensor maps", vendor->runtime_name);
    for (int i = 0; i < launch->map_count; i++) {
        const struct shoal_tensor_map *map = &launch->maps[i];
        gpu_status status = vendor->encode_map(runtime, map, ready->buffers.tensors[map->tensor], &ready->maps[i]);
        if (!vendor_check(runtime, status, "encode a tensor map", error))
            return false;
    }
    return true;
}

static bool launch_plan(struct gpu *gpu, const struct shoal_plan *plan, struct ready *ready, int repeats,
                        struct shoal_error *error)
{
    for (int repeat = 0; repeat < repeats; repeat++) {
        for (int i = 0; i < plan->launch_count; i++) {
            const struct shoal_launch *launch = &plan->launches[i];
            void *parameters[] = {&ready[i].buffers, (void *)launch->arguments, ready[i].maps};
            if (!CALL(gpu, "launch", error, launch, ready[i].kernel, launch->grid[0], launch->grid[1], launch->grid[2],
                      launch->block, 1, 1, launch->shared_bytes, gpu->stream, parameters, NULL))
                return fail_within(error, "%s", launch->kernel);
        }
    }
    return true;
}

/* Repeated runs follow an untimed one, so the clock starts on a busy device and misses the latency of a first launch.
 */
static bool time_launches(struct gpu *gpu, const struct shoal_plan *plan, struct ready *ready, int repeats,
                          struct shoal_error *error)
{
    return launch_plan(gpu, plan, ready, repeats > 1, error) &&
           CALL(gpu, "start the clock", error, event_record, gpu->began, gpu->stream) &&
           launch_plan(gpu, plan, ready, repeats, error) &&
           CALL(gpu, "stop the clock", error, event_record, gpu->ended, gpu->stream);
}

/* The first replay uploads the graph. The timed one starts on an idle device, as frameworks' benchmarks have it. */
static bool time_graph(struct gpu *gpu, const struct shoal_plan *plan, struct ready *ready, int repeats,
                       gpu_graph *graph, struct shoal_error *error)
{
    const struct gpu_runtime *runtime = &gpu->runtime;
    const struct graph_operations *graphs = runtime->vendor->graphs;
    if (!vendor_check(runtime, graphs->begin(runtime, gpu->stream), "begin a graph", error))
        return false;
    bool launched = launch_plan(gpu, plan, ready, repeats, error);
    gpu_status ended = graphs->end(runtime, gpu->stream, graph);
    return launched && vendor_check(runtime, ended, "make a graph", error) &&
           vendor_check(runtime, graphs->replay(runtime, *graph, gpu->stream), "replay a graph", error) &&
           CALL(gpu, "finish the run", error, stream_wait, gpu->stream) &&
           CALL(gpu, "start the clock", error, event_record, gpu->began, gpu->stream) &&
           vendor_check(runtime, graphs->replay(runtime, *graph, gpu->stream), "replay a graph", error) &&
           CALL(gpu, "stop the clock", error, event_record, gpu->ended, gpu->stream);
}

static enum run_status run(struct device *device, struct module *module, const struct shoal_plan *plan,
                           const struct buffers *buffers, int repeats, double *ms, struct shoal_error *error)
{
    struct gpu *gpu = (struct gpu *)device;
    const struct gpu_runtime *runtime = &gpu->runtime;
    struct ready *ready = aligned_alloc(_Alignof(struct ready), (size_t)plan->launch_count * sizeof *ready);
    bool launched = ready || fail_errno(error, "cannot launch");
    for (int i = 0; launched && i < plan->launch_count; i++) {
        ready[i] = (struct ready){.buffers = device_place_buffers(buffers, &plan->launches[i])};
        launched = prepare(gpu, module, plan, i, ready, error) || fail_within(error, "%s", plan->launches[i].kernel);
    }
    gpu_graph graph = NULL;
    launched =
        launched && (repeats > 1 && runtime->vendor->graphs ? time_graph(gpu, plan, ready, repeats, &graph, error)
                                                            : time_launches(gpu, plan, ready, repeats, error));
    free(ready);

    /* A fault can surface as the failure of a later launch; waiting tells the two apart. */
    if (!CALL(gpu, "finish the run", error, stream_wait, gpu->stream) ||
        (graph && !vendor_check(runtime, runtime->vendor->graphs->destroy(runtime, graph), "free a graph", error)))
        return RUN_FAULTED;
    if (!launched)
        return RUN_REFUSED;
    float elapsed = 0;
    if (!CALL(gpu, "read the clock", error, event_elapsed, &elapsed, gpu->began, gpu->ended))
        return RUN_FAULTED;
    *ms = (double)elapsed / repeats;
    return RUN_DONE;
}

static int start(struct gpu *gpu, const struct vendor *vendor, struct shoal_error *error)
{
    int count = 0;
    if (!vendor_load_runtime(vendor, &gpu->runtime, error))
        return 0;
    if (!CALL(gpu, "start", error, start, 0) || !CALL(gpu, "count devices", error, device_count, &count)) {
        error_prepend(error, "%s finds no GPU", vendor->runtime_name);
        return 0;
    }
    if (count == 0)
        shoal_error_set(error, "%s finds no GPU", vendor->runtime_name);
    return count;
}

int gpu_count(const struct vendor *vendor, struct shoal_error *reason)
{
    struct gpu gpu;
    return start(&gpu, vendor, reason);
}

static bool attach(struct gpu *gpu, const struct vendor *vendor, int index, struct shoal_error *error)
{
    int count = start(gpu, vendor, error);
    if (count == 0)
        return false;
    if (index >= count)
        return shoal_fail(error, "%s finds %d GPU%s, numbered from 0", vendor->runtime_name, count,
                          count == 1 ? "" : "s");
    int handle = 0;
    int version = 0;
    size_t available = 0;
    if (!CALL(gpu, "get the device", error, device_get, &handle, index) ||
        !vendor->select(&gpu->runtime, handle, &gpu->device.target, error) ||
        !CALL(gpu, "read its name", error, device_name, gpu->device.model, sizeof gpu->device.model - 1, handle) ||
        !CALL(gpu, "read its memory", error, memory_info, &available, &gpu->device.memory) ||
        !CALL(gpu, "read the driver's version", error, driver_version, &version))
        return false;
    snprintf(gpu->device.driver, sizeof gpu->device.driver, "%s %d", vendor->runtime_name, version);
    return CALL(gpu, "make a stream", error, stream_create, &gpu->stream, 0) &&
           CALL(gpu, "make an event", error, event_create, &gpu->began, 0) &&
           CALL(gpu, "make an event", error, event_create, &gpu->ended, 0);
}

struct device *gpu_open(const struct vendor *vendor, int index, struct shoal_error *error)
{
    static const struct device_operations operations = {
        .capacity = capacity,
        .allocate = allocate,
        .release = release,
        .fill = fill,
        .read = read_memory,
        .load = load,
        .unload = unload,
        .run = run,
    };
    struct gpu *gpu = calloc(1, sizeof *gpu);
    if (!(gpu || fail_errno(error, "cannot open a GPU")) || !attach(gpu, vendor, index, error)) {
        free(gpu);
        return NULL;
    }
    gpu->device.operations = &operations;
    return &gpu->device;
}
