/* HIP's device, memory, streams and events. There is one device, and all work is done before its call returns. */
#include "tests/doubles/hip/api.h"
#include "tests/doubles/hip/memory.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    COMPUTE_UNITS = 4,
    MOST_EVENTS = 1024,
};

static const size_t memory_bytes = (size_t)2 << 30;
static _Thread_local gpu_status last_failure;

const char *posed_architecture(void)
{
    const char *chosen = getenv("SHOAL_TEST_ARCHITECTURE");
    return chosen ? chosen : "gfx90a";
}

const char *hipGetErrorName(gpu_status status)
{
#define NAME(name, number) [name] = #name,
    static const char *const names[] = {HIP_STATUSES(NAME)};
    return names[status];
}

gpu_status remember_failure(gpu_status status)
{
    return last_failure = status;
}

gpu_status hipGetLastError(void)
{
    gpu_status status = last_failure;
    last_failure = hipSuccess;
    return status;
}

gpu_status hipInit(unsigned flags)
{
    return flags == 0 ? hipSuccess : hipErrorInvalidValue;
}

gpu_status hipDriverGetVersion(int *version)
{
    *version = 0;
    return hipSuccess;
}

gpu_status hipGetDeviceCount(int *count)
{
    *count = 1;
    return hipSuccess;
}

gpu_status hipGetDevice(int *device)
{
    *device = 0;
    return hipSuccess;
}

gpu_status hipSetDevice(int device)
{
    return device == 0 ? hipSuccess : hipErrorInvalidDevice;
}

gpu_status hipDeviceGet(int *device, int index)
{
    *device = index;
    return hipSetDevice(index);
}

gpu_status hipDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "a CPU that stands in for %s", posed_architecture());
    return hipSetDevice(device);
}

gpu_status hipGetDeviceProperties(gpu_properties *properties, int device)
{
    memset(properties, 0, HIP_PROPERTIES_SIZE);
    snprintf((char *)properties + HIP_PROPERTIES_ARCHITECTURE, 256, "%s:xnack-", posed_architecture());
    return hipSetDevice(device);
}

gpu_status hipDeviceGetAttribute(int *value, gpu_attribute attribute, int device)
{
    *value = COMPUTE_UNITS;
    return attribute == HIP_ATTRIBUTE_COMPUTE_UNITS ? hipSetDevice(device) : hipErrorInvalidValue;
}

gpu_status hipMemGetInfo(size_t *available, size_t *total)
{
    *available = *total = memory_bytes;
    return hipSuccess;
}

gpu_status hipMalloc(gpu_pointer *memory, size_t size)
{
    *memory = size <= memory_bytes ? fenced_allocate(size, 256) : NULL;
    return *memory ? hipSuccess : remember_failure(hipErrorOutOfMemory);
}

gpu_status hipFree(gpu_pointer memory)
{
    return !memory || fenced_release(memory) ? hipSuccess : hipErrorInvalidValue;
}

gpu_status hipMemsetD8Async(gpu_pointer memory, unsigned char byte, size_t size, gpu_stream stream)
{
    memset(memory, byte, size);
    return hipStreamSynchronize(stream);
}

gpu_status hipMemcpyDtoH(void *host, gpu_pointer memory, size_t size)
{
    memcpy(host, memory, size);
    return hipSuccess;
}

gpu_status hipStreamCreateWithFlags(gpu_stream *stream, unsigned flags)
{
    *stream = NULL;
    return flags == 0 ? hipSuccess : hipErrorInvalidValue;
}

gpu_status hipStreamSynchronize(gpu_stream stream)
{
    return stream ? hipErrorInvalidValue : hipSuccess;
}

gpu_status hipEventCreateWithFlags(gpu_event *event, unsigned flags)
{
    static struct timespec events[MOST_EVENTS];
    static int count;
    if (count == MOST_EVENTS)
        return hipErrorOutOfMemory;
    *event = &events[count++];
    return flags == 0 ? hipSuccess : hipErrorInvalidValue;
}

gpu_status hipEventRecord(gpu_event event, gpu_stream stream)
{
    return clock_gettime(CLOCK_THREAD_CPUTIME_ID, event) == 0 ? hipStreamSynchronize(stream) : hipErrorInvalidValue;
}

gpu_status hipEventElapsedTime(float *ms, gpu_event began, gpu_event ended)
{
    const struct timespec *from = began;
    const struct timespec *to = ended;
    *ms = (float)(to->tv_sec - from->tv_sec) * 1e3F + (float)(to->tv_nsec - from->tv_nsec) * 1e-6F;
    return hipSuccess;
}
