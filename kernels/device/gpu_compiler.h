#ifndef KERNELS_DEVICE_GPU_COMPILER_H
#define KERNELS_DEVICE_GPU_COMPILER_H

#include "kernels/device/compiler.h"
#include "kernels/device/vendor.h"

bool gpu_compiler_name(const struct vendor *vendor, char name[COMPILER_NAME_SIZE], struct shoal_error *error);
bool gpu_compiler_compile(const struct vendor *vendor, const char *const *options, const char *source,
                          struct code *code, struct shoal_error *error);

#endif
