/* The GPU solver that takes every reorder. */
#ifndef KERNELS_REORDER_GPU_REORDER_H
#define KERNELS_REORDER_GPU_REORDER_H

#include "shoal_plugin.h"
#include "shoal_reorder.h"

extern const struct shoal_solver gpu_reorder_solver;

/* Adds the kernels as a library, and an untuned launch between two places. REORDER_SIZES is the caller's to define. */
void gpu_reorder_add(const struct shoal_reorder *reorder, const struct shoal_place places[SHOAL_REORDER_TENSORS],
                     struct shoal_plan *plan);

#endif
