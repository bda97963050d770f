/* Cuts a batch of matrices into the tiles of gpu_transpose's kernel. */
#ifndef KERNELS_REORDER_TILING_H
#define KERNELS_REORDER_TILING_H

#include "kernels/reorder/shape.h"

struct tiling_wish {
    int imaged;        /* a tensor */
    int chunks;        /* in a tile */
    int column_chunks; /* in a column of it, where its rows are cut */
    int loads;         /* chunks for each thread */
};

struct tiling {
    struct reorder_job job;
    unsigned threads, shared_bytes;
};

/* `matrices` is from shape_transpose, with lengths and their strides below 2^31. Fails if the target cannot run such
 * tiles, or so many. */
bool tiling_choose(const struct shoal_reorder *matrices, const struct shoal_target *target, struct tiling_wish wish,
                   struct tiling *tiling);

#endif
