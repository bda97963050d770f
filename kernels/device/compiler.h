/* Compilers: the system's for a CPU, hipRTC and NVRTC for GPUs. None needs its device. They block, and the GPU
 * compilers run in this process and can crash it. */
#ifndef KERNELS_DEVICE_COMPILER_H
#define KERNELS_DEVICE_COMPILER_H

#include "shoal_error.h"
#include "shoal_target.h"

enum {
    COMPILER_NAME_SIZE = 256,
    COMPILER_MAX_OPTIONS = 12,
    CODE_NAME_SIZE = 32,
};

/* Free `bytes` with free. */
struct code {
    char *bytes;
    size_t size;
};

/* With the compiler's name and the source, all that decides a code object. `items` ends with NULL. */
struct compiler_options {
    const char *items[COMPILER_MAX_OPTIONS];
    char architecture[64];
};

void compiler_options(const struct shoal_target *target, struct compiler_options *options);

/* What a .shoal file calls the code of this source. It leaves out the compiler, which an application need not have. */
void compiler_code_name(const struct shoal_target *target, const char *source, char name[CODE_NAME_SIZE]);

/* The compiler and its version. */
bool compiler_name(enum shoal_device_kind kind, char name[COMPILER_NAME_SIZE], struct shoal_error *error);

/* On failure, the error is the head of the compiler's own log. */
bool compiler_compile(const struct shoal_target *target, const char *source, struct code *code,
                      struct shoal_error *error);

#endif
