/* The convolution's built-in solvers. */
#ifndef KERNELS_CONV_SOLVERS_H
#define KERNELS_CONV_SOLVERS_H

#include "kernels/conv/cpu_gemm.h"
#include "kernels/conv/gpu_gemm.h"

#define CONV_SOLVERS &cpu_gemm_solver, &gpu_gemm_solver

#endif
