/* HIP's modules and launches. A code object is a shared object of the host. */
#include "tests/doubles/hip/api.h"
#include "tests/doubles/hip/fibers.h"
#include "tests/doubles/hip/memory.h"

#include <dlfcn.h>
#include <elf.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SHARED_BYTES = 64 << 10,
    SHARED_ALIGNMENT = 16,
    POISON = 0xff, /* NaN in every type */
    MOST_VARIABLES = 32,
};

struct function {
    char *name;
    const struct shim_kernel *kernel;
    struct {
        void *memory;
        size_t bytes;
    } variables[MOST_VARIABLES]; /* its __shared__ ones, known from when a thread first passes each */
    int variable_count;
    size_t static_bytes;
};

struct module {
    int file; /* stays open, since the loader knows a library by its path */
    void *library;
    GHashTable *functions;
};

static struct {
    struct function *function;
    size_t dynamic_bytes;
    guint32 number;
} launch;

void shim_fault(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "fault in %s, block (%u, %u, %u), thread %u: %s\n", launch.function->name, shim.block.x,
            shim.block.y, shim.block.z, shim.thread.x, cause);
    abort();
}

void *shim_static_shared(unsigned long bytes)
{
    struct function *function = launch.function;
    void *memory = fenced_allocate(bytes, SHARED_ALIGNMENT);
    function->static_bytes += bytes;
    if (!memory || function->variable_count == MOST_VARIABLES ||
        function->static_bytes + launch.dynamic_bytes > SHARED_BYTES)
        shim_fault("no room for %zu bytes of shared memory", function->static_bytes + launch.dynamic_bytes);
    function->variables[function->variable_count].memory = memory;
    function->variables[function->variable_count++].bytes = bytes;
    return memset(memory, POISON, bytes);
}

static void function_free(void *pointer)
{
    struct function *function = pointer;
    for (int i = 0; i < function->variable_count; i++)
        fenced_release(function->variables[i].memory);
    g_free(function->name);
    g_free(function);
}

gpu_status hipModuleUnload(gpu_module handle)
{
    struct module *module = handle;
    bool closed = !module->library || dlclose(module->library) == 0;
    closed = close(module->file) == 0 && closed;
    g_hash_table_unref(module->functions);
    g_free(module);
    return closed ? hipSuccess : hipErrorInvalidValue;
}

gpu_status hipModuleLoadData(gpu_module *handle, const void *code)
{
    const Elf64_Ehdr *header = code;
    if (memcmp(code, ELFMAG, SELFMAG) != 0)
        return remember_failure(hipErrorInvalidImage);
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    struct module *module = g_new0(struct module, 1);
    module->functions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, function_free);
    module->file = memfd_create("code-object", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", module->file);
    if (write(module->file, code, size) != (ssize_t)size || !(module->library = dlopen(path, RTLD_NOW | RTLD_LOCAL))) {
        hipModuleUnload(module);
        return remember_failure(hipErrorInvalidImage);
    }
    *handle = module;
    return hipSuccess;
}

gpu_status hipModuleGetFunction(gpu_function *found, gpu_module handle, const char *name)
{
    struct module *module = handle;
    if ((*found = g_hash_table_lookup(module->functions, name)))
        return hipSuccess;
    g_autofree char *symbol = g_strconcat(name, "_entry", NULL);
    const struct shim_kernel *kernel = dlsym(module->library, symbol);
    if (!kernel)
        return remember_failure(hipErrorNotFound);
    if (strcmp(kernel->architecture, posed_architecture()) != 0)
        return remember_failure(hipErrorNoBinaryForGpu);
    struct function *function = g_new(struct function, 1);
    *function = (struct function){.name = g_strdup(name), .kernel = kernel};
    g_hash_table_insert(module->functions, function->name, function);
    *found = function;
    return hipSuccess;
}

/* A GPU promises no order, so each launch has another, of its blocks and of their threads. */
static void run_grid(const struct function *function, void **parameters)
{
    struct shim_index grid = shim.grid_size;
    uint64_t count = (uint64_t)grid.x * grid.y * grid.z;
    guint32 chance = ++launch.number * 0x9e3779b9U >> 8;
    for (uint64_t turn = 0; turn < count; turn++) {
        uint64_t i = (chance + (chance & 0x100 ? turn : count - turn)) % count;
        shim.block = (struct shim_index){(unsigned)(i % grid.x), (unsigned)(i / grid.x % grid.y),
                                         (unsigned)(i / grid.x / grid.y)};
        memset(shim.dynamic_shared, POISON, launch.dynamic_bytes);
        for (int v = 0; v < function->variable_count; v++)
            memset(function->variables[v].memory, POISON, function->variables[v].bytes);
        fibers_run_block(function->kernel, parameters, (turn + (chance >> 23)) % 2);
    }
}

/* The limits on the grid are the stricter of AMD's and NVIDIA's. */
gpu_status hipModuleLaunchKernel(gpu_function handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 gpu_stream stream, void **parameters, void **extra)
{
    struct function *function = handle;
    if (!grid_x || !grid_y || !grid_z || !block_x || block_x > MOST_THREADS || block_y != 1 || block_z != 1 ||
        grid_x > INT32_MAX || (uint64_t)grid_x * block_x > UINT32_MAX || grid_y > UINT16_MAX || grid_z > UINT16_MAX)
        return remember_failure(hipErrorInvalidConfiguration);
    if (block_x > function->kernel->most_threads)
        return remember_failure(hipErrorLaunchFailure);
    if (extra || function->static_bytes + shared_bytes > SHARED_BYTES)
        return remember_failure(hipErrorInvalidValue);
    launch.function = function;
    launch.dynamic_bytes = shared_bytes;
    shim = (struct shim_state){.block_size = {block_x, 1, 1},
                               .grid_size = {grid_x, grid_y, grid_z},
                               .dynamic_shared = fenced_allocate(shared_bytes, SHARED_ALIGNMENT)};
    if (!shim.dynamic_shared)
        return remember_failure(hipErrorOutOfMemory);
    run_grid(function, parameters);
    return fenced_release(shim.dynamic_shared) ? hipStreamSynchronize(stream) : hipErrorInvalidValue;
}
