#include "core/target.h"
#include "kernels/device/vendor.h"

#include <stddef.h>

#define RUNTIME(member, hip, cuda, parameters) {#cuda, offsetof(struct gpu_runtime, member)},
#define OWN(name, result, parameters) {#name, offsetof(struct gpu_runtime, name)},
#define COMPILER(member, hip, cuda, parameters) {#cuda, offsetof(struct gpu_compiler, member)},

static const char *status_name(const struct gpu_runtime *runtime, gpu_status status)
{
    const char *name = NULL;
    return runtime->cuGetErrorName(status, &name) == 0 ? name : "an unknown CUDA error";
}

static bool read_attribute(const struct gpu_runtime *runtime, int device, gpu_attribute attribute, int *value,
                           struct shoal_error *error)
{
    return vendor_check(runtime, runtime->device_attribute(value, attribute, device), "read its attributes", error);
}

static bool select_device(const struct gpu_runtime *runtime, int device, struct shoal_target *target,
                          struct shoal_error *error)
{
    gpu_context context = NULL;
    int major = 0;
    int minor = 0;
    int units = 0;
    return vendor_check(runtime, runtime->cuDevicePrimaryCtxRetain(&context, device), "get a context", error) &&
           vendor_check(runtime, runtime->cuCtxSetCurrent(context), "select the device", error) &&
           read_attribute(runtime, device, CUDA_ATTRIBUTE_MAJOR, &major, error) &&
           read_attribute(runtime, device, CUDA_ATTRIBUTE_MINOR, &minor, error) &&
           read_attribute(runtime, device, CUDA_ATTRIBUTE_COMPUTE_UNITS, &units, error) &&
           target_of_cuda(major, minor, units, target, error);
}

static gpu_status allow_shared(const struct gpu_runtime *runtime, gpu_function function, unsigned bytes)
{
    return runtime->cuFuncSetAttribute(function, CUDA_FUNCTION_MAX_SHARED, (int)bytes);
}

const struct vendor cuda_vendor = {
    .runtime_name = "CUDA",
    .compiler_name = "NVRTC",
    .runtime_libraries = (const char *const[]){"libcuda.so.1", NULL},
    .compiler_libraries = (const char *const[]){"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", NULL},
    .usual_folder = "/usr/local/cuda/lib64",
    .runtime_symbols = (const struct symbol[]){GPU_RUNTIME_FUNCTIONS(RUNTIME) CUDA_OWN_FUNCTIONS(OWN){0}},
    .compiler_symbols = (const struct symbol[]){GPU_COMPILER_FUNCTIONS(COMPILER){0}},
    .architecture_option = "--gpu-architecture=",
    .compiler_options = (const char *const[]){"--std=c++17", NULL},
    .status_name = status_name,
    .select = select_device,
    .allow_shared = allow_shared,
};
