/* The system's C compiler: SHOAL_CC, or else cc. */
#ifndef KERNELS_DEVICE_CPU_COMPILER_H
#define KERNELS_DEVICE_CPU_COMPILER_H

#include "kernels/device/compiler.h"

extern const char *const cpu_compiler_options[];

bool cpu_compiler_name(char name[COMPILER_NAME_SIZE], struct shoal_error *error);
bool cpu_compiler_compile(const char *const *options, const char *source, struct code *code, struct shoal_error *error);

#endif
