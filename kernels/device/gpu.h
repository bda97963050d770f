/* The hip and cuda devices: one implementation over either vendor's table. */
#ifndef KERNELS_DEVICE_GPU_H
#define KERNELS_DEVICE_GPU_H

#include "kernels/device/device.h"
#include "kernels/device/vendor.h"

int gpu_count(const struct vendor *vendor, struct shoal_error *reason);
struct device *gpu_attach(const struct vendor *vendor, int index, struct shoal_error *error);
bool gpu_equip(struct device *device, struct shoal_error *error);

#endif
