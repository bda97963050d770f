#include "kernels/conv/cpu_gemm.h"
#include "kernels/conv/gpu_gemm.h"
#include "kernels/conv/operator.h"

const struct shoal_plugin shoal_builtins = {
    .abi = SHOAL_PLUGIN_ABI,
    .solvers = (const struct shoal_solver *const[]){&cpu_gemm_solver, &gpu_gemm_solver, NULL},
    .operators = (const struct shoal_operator *const[]){&conv_operator, NULL},
};
