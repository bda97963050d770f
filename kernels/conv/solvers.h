/* The convolution's built-in solvers. */
#ifndef KERNELS_CONV_SOLVERS_H
#define KERNELS_CONV_SOLVERS_H

#include "kernels/conv/cpu_gemm.h"
#include "kernels/conv/gpu_fma.h"
#include "kernels/conv/gpu_gemm.h"

extern const struct shoal_solver gpu_direct_solver, gpu_winograd_solver;
extern const struct shoal_solver sm90_gemm_solver, sm90_pointwise_solver, sm90_stem_solver, sm90_grouped_solver;

/* In the order in which an untuned problem prefers them: these, then the wrappers, then the rest. Winograd is inexact.
 */
#define CONV_SPECIAL_SOLVERS                                                                                           \
    &sm90_pointwise_solver, &sm90_stem_solver, &sm90_grouped_solver, &sm90_gemm_solver, &gpu_direct_solver
#define CONV_GENERAL_SOLVERS &gpu_gemm_solver, &gpu_fma_solver, &gpu_winograd_solver, &cpu_gemm_solver

/* Those that want channels last. For each X(NAME), NAME_solver is offered in other layouts as NAME_transposed. */
#define CONV_CHANNELS_LAST(X) X(sm90_pointwise) X(sm90_stem) X(sm90_grouped) X(sm90_gemm) X(gpu_gemm)

#endif
