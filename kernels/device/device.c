#include "kernels/device/device.h"

#include "core/device_name.h"
#include "kernels/device/cpu.h"
#include "kernels/device/gpu.h"

struct device *device_open(const char *name, struct shoal_error *error)
{
    enum shoal_device_kind kind = SHOAL_CPU;
    int index = 0;
    if (!device_name_read(name, &kind, &index, error))
        return NULL;
    return kind == SHOAL_CPU ? cpu_open(error) : gpu_open(vendor_of(kind), index, error);
}

int device_count(enum shoal_device_kind kind, struct shoal_error *reason)
{
    return gpu_count(vendor_of(kind), reason);
}
