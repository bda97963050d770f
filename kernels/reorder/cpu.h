/* The reorder's solvers for a CPU. */
#ifndef KERNELS_REORDER_CPU_H
#define KERNELS_REORDER_CPU_H

#include "shoal_plugin.h"
#include "shoal_reorder.h"

extern const struct shoal_solver cpu_transpose_solver, cpu_reorder_solver;

/* Adds the kernels as a library, and an untuned launch between two places. REORDER_SIZES is the caller's to define. */
void cpu_reorder_add(const struct shoal_reorder *reorder, const struct shoal_place places[SHOAL_REORDER_TENSORS],
                     struct shoal_plan *plan);

#endif
