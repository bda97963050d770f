/* Stands in for the runtimes of a host with four AMD and four NVIDIA GPUs, which can be listed and opened but run
 * nothing. Like the real ones, it applies the *_VISIBLE_DEVICES variables. A device's name ends in its number on the
 * host. */
#include "kernels/device/gpu_functions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct gpus {
    int count, numbers[4];
};

static struct gpus narrow(struct gpus all, const char *variable)
{
    const char *list = getenv(variable);
    struct gpus kept = {0};
    for (; list && *list >= '0' && *list - '0' < all.count && kept.count < all.count; list += list[1] ? 2 : 1)
        kept.numbers[kept.count++] = all.numbers[*list - '0'];
    return list ? kept : all;
}

static int driver_version(void)
{
    const char *chosen = getenv("SHOAL_TEST_DRIVER_VERSION");
    return chosen ? (int)strtol(chosen, NULL, 10) : 1;
}

static const struct gpus all = {4, {0, 1, 2, 3}};
#define AMD narrow(narrow(all, "ROCR_VISIBLE_DEVICES"), "HIP_VISIBLE_DEVICES")
#define NVIDIA narrow(all, "CUDA_VISIBLE_DEVICES")

#define SUCCEED(name, parameters, effect)                                                                              \
    int name parameters;                                                                                               \
    int name parameters                                                                                                \
    {                                                                                                                  \
        effect;                                                                                                        \
        return 0;                                                                                                      \
    }
#define BOTH(hip, cuda, parameters, effect) SUCCEED(hip, parameters, effect) SUCCEED(cuda, parameters, effect)

BOTH(hipInit, cuInit, (void), )
BOTH(hipGetDevice, cuCtxGetCurrent, (void), )
BOTH(hipSetDevice, cuCtxSetCurrent, (void), )
BOTH(hipStreamCreateWithFlags, cuStreamCreate, (void), )
BOTH(hipEventCreateWithFlags, cuEventCreate, (void), )
BOTH(hipDriverGetVersion, cuDriverGetVersion, (int *version), *version = driver_version())
BOTH(hiprtcVersion, nvrtcVersion, (int *major, int *minor), *major = *minor = 1)
BOTH(hipDeviceGet, cuDeviceGet, (int *device, int index), *device = index)
BOTH(hipMemGetInfo, cuMemGetInfo_v2, (size_t * available, size_t *total), *available = *total = 1)
SUCCEED(cuDevicePrimaryCtxRetain, (void), )
SUCCEED(hipGetDeviceCount, (int *count), *count = AMD.count)
SUCCEED(cuDeviceGetCount, (int *count), *count = NVIDIA.count)
SUCCEED(hipDeviceGetName, (char *name, int size, int device),
        snprintf(name, (size_t)size, "AMD %d", AMD.numbers[device]))
SUCCEED(cuDeviceGetName, (char *name, int size, int device),
        snprintf(name, (size_t)size, "NVIDIA %d", NVIDIA.numbers[device]))
SUCCEED(hipGetDeviceProperties, (char *properties),
        memcpy(properties + HIP_PROPERTIES_ARCHITECTURE, "gfx90a", sizeof "gfx90a"))
SUCCEED(hipDeviceGetAttribute, (int *value), *value = 104)
SUCCEED(cuDeviceGetAttribute, (int *value, int attribute),
        *value = attribute == CUDA_ATTRIBUTE_MAJOR   ? 9
                 : attribute == CUDA_ATTRIBUTE_MINOR ? 0
                                                     : 132)

const char *hipGetErrorName(void);
const char *hipGetErrorName(void)
{
    return "a stand-in runs nothing";
}
