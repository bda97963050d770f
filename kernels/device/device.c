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

enum run_status device_run_once(struct device *device, const struct work *work, double *ms, struct shoal_error *error)
{
    return device->operations->run(device, work, &(struct series){.samples = 1, .repeats = 1}, ms, error);
}

int device_count(enum shoal_device_kind kind, struct shoal_error *reason)
{
    return gpu_count(vendor_of(kind), reason);
}

struct buffers device_place_buffers(const struct buffers *buffers, const struct shoal_launch *launch)
{
    struct buffers placed = *buffers;
    for (int i = 0; i < SHOAL_MAX_TENSORS; i++) {
        const struct shoal_place *place = &launch->places[i];
        char *start = place->buffer == SHOAL_WORKSPACE ? buffers->workspace : buffers->tensors[place->buffer];
        if (place->moved)
            placed.tensors[i] = start + place->offset;
    }
    return placed;
}
