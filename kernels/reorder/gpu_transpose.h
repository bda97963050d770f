/* The GPU solver for the reorders that are batched transposes. */
#ifndef KERNELS_REORDER_GPU_TRANSPOSE_H
#define KERNELS_REORDER_GPU_TRANSPOSE_H

#include "shoal_plugin.h"
#include "shoal_reorder.h"

extern const struct shoal_solver gpu_transpose_solver;

/* Adds the kernels as a library, and an untuned transpose between two places. With `may_join` it shares the plan's last
 * launch, if that is such a transpose and has room. REORDER_SIZES is the caller's to define. Fails, and adds nothing,
 * where the solver does not apply. */
bool gpu_transpose_add(const struct shoal_reorder *reorder, const struct shoal_place places[SHOAL_REORDER_TENSORS],
                       bool may_join, const struct shoal_target *target, struct shoal_plan *plan);

#endif
