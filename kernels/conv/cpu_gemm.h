/* The CPU solver: an implicit matrix product, blocked for the caches and tiled for the vector registers. */
#ifndef KERNELS_CONV_CPU_GEMM_H
#define KERNELS_CONV_CPU_GEMM_H

#include "shoal_plugin.h"

extern const struct shoal_solver cpu_gemm_solver;

#endif
