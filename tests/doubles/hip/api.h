/* The functions that the stand-in exports, declared from Shoal's own table of them. Nothing here is safe for threads.
 */
#ifndef TESTS_DOUBLES_HIP_API_H
#define TESTS_DOUBLES_HIP_API_H

#include "kernels/device/vendor.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration
#define DECLARE_COMMON(member, hip, cuda, parameters) gpu_status hip parameters;
#define DECLARE_OWN(name, result, parameters) result name parameters;
// NOLINTEND(bugprone-macro-parentheses)
GPU_RUNTIME_FUNCTIONS(DECLARE_COMMON)
GPU_COMPILER_FUNCTIONS(DECLARE_COMMON)
HIP_OWN_FUNCTIONS(DECLARE_OWN)

/* HIP's names and numbers. */
#define HIP_STATUSES(X)                                                                                                \
    X(hipSuccess, 0)                                                                                                   \
    X(hipErrorInvalidValue, 1)                                                                                         \
    X(hipErrorOutOfMemory, 2)                                                                                          \
    X(hipErrorInvalidConfiguration, 9)                                                                                 \
    X(hipErrorInvalidDevice, 101)                                                                                      \
    X(hipErrorInvalidImage, 200)                                                                                       \
    X(hipErrorNoBinaryForGpu, 209)                                                                                     \
    X(hipErrorNotFound, 500)                                                                                           \
    X(hipErrorLaunchFailure, 719)

#define ENUMERATE(name, number) name = (number),
enum {
    HIP_STATUSES(ENUMERATE)
};

/* Gives the status back. As in HIP 7, hipGetLastError tells of it whatever succeeds later. */
gpu_status remember_failure(gpu_status status);

/* What the device poses as. */
const char *posed_architecture(void);

#endif
