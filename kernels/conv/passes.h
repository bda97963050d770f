/* The launches of passes.hip, for a solver whose source includes it. */
#ifndef KERNELS_CONV_PASSES_H
#define KERNELS_CONV_PASSES_H

#include "shoal_plugin.h"

/* The partial sums of an output whose sum is split: fp32 or int32, each split's laid out as the output is. */
struct partial_sums {
    struct shoal_place place;
    int64_t elements, pitch;
    int splits;
};

/* With one split there are none, and nothing is reserved. */
struct partial_sums passes_reserve(struct shoal_plan *plan, int64_t elements, int splits);

/* Does nothing for one split. */
void passes_add_splits(struct shoal_plan *plan, const struct shoal_target *target, const struct partial_sums *sums,
                       struct shoal_place output);

void passes_clear(struct shoal_plan *plan, int64_t elements, struct shoal_place output);

static inline struct shoal_place place_of_tensor(int tensor)
{
    return (struct shoal_place){true, tensor, 0};
}

#endif
