/* The GPU solver: an implicit matrix product on the matrix units, or with plain multiply-adds where a type has none. */
#ifndef KERNELS_CONV_GPU_GEMM_H
#define KERNELS_CONV_GPU_GEMM_H

#include "shoal_plugin.h"

extern const struct shoal_solver gpu_gemm_solver;

#endif
