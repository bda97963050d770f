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

static bool find_kernels(struct gpu *gpu, gpu_module module, const struct shoal_plan *plan, gpu_function *kernels,
                         struct shoal_error *error)
{
    const struct gpu_runtime *runtime = &gpu->runtime;
    for (int i = 0; i < plan->launch_count; i++) {
        const struct shoal_launch *launch = &plan->launches[i];
        if (!CALL(gpu, "find the kernel", error, module_function, &kernels[i], module, launch->kernel))
            return fail_within(error, "%s", launch->kernel);
        unsigned most = launch->shared_bytes;
        for (int earlier = 0; earlier < i; earlier++)
            if (kernels[earlier] == kernels[i] && plan->launches[earlier].shared_bytes > most)
                most = plan->launches[earlier].shared_bytes;
        if (runtime->vendor->allow_shared && most > 0 &&
            !vendor_check(runtime, runtime->vendor->allow_shared(runtime, kernels[i], most), "get shared memory",
                          error))
            return fail_within(error, "%s", launch->kernel);
    }
    return true;
}

static bool launch_plan(struct gpu *gpu, const struct shoal_plan *plan, const gpu_function *kernels,
                        const struct buffers *buffers, struct shoal_error *error)
{
    for (int i = 0; i < plan->launch_count; i++) {
        const struct shoal_launch *launch = &plan->launches[i];
        struct buffers placed = device_place_buffers(buffers, launch);
        void *parameters[] = {&placed, (void *)launch->arguments};
        if (!CALL(gpu, "launch", error, launch, kernels[i], launch->grid[0], launch->grid[1], launch->grid[2],
                  launch->block, 1, 1, launch->shared_bytes, gpu->stream, parameters, NULL))
            return fail_within(error, "%s", launch->kernel);
    }
    return true;
}

/* Repeated runs follow an untimed one, so the clock starts on a busy device and misses the latency of a first launch.
 */
static enum run_status run(struct device *device, struct module *module, const struct shoal_plan *plan,
                           const struct buffers *buffers, int repeats, double *ms, struct shoal_error *error)
{
    struct gpu *gpu = (struct gpu *)device;
    gpu_function *kernels = calloc((size_t)plan->launch_count, sizeof *kernels);
    bool launched = (kernels || fail_errno(error, "cannot launch")) &&
                    find_kernels(gpu, module, plan, kernels, error) &&
                    (repeats == 1 || launch_plan(gpu, plan, kernels, buffers, error)) &&
                    CALL(gpu, "start the clock", error, event_record, gpu->began, gpu->stream);
    for (int repeat = 0; launched && repeat < repeats; repeat++)
        launched = launch_plan(gpu, plan, kernels, buffers, error);
    launched = launched && CALL(gpu, "stop the clock", error, event_record, gpu->ended, gpu->stream);
    free(kernels);

    /* A fault can surface as the failure of a later launch; waiting tells the two apart. */
    if (!CALL(gpu, "finish the run", error, stream_wait, gpu->stream))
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
