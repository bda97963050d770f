/* Runs the threads of a block as fibers of the calling thread. Each goes as far as it can before the next begins, which
 * is the order that a missing barrier survives least. */
#ifndef TESTS_DOUBLES_HIP_FIBERS_H
#define TESTS_DOUBLES_HIP_FIBERS_H

#include "tests/doubles/hip/shim.h"

#include <stdbool.h>

enum {
    MOST_THREADS = 1024,
    MOST_LANES = 64,
};

/* The block is the one that `shim` describes. `backwards` begins with its last thread. */
void fibers_run_block(const struct shim_kernel *kernel, void **parameters, bool backwards);

/* The running thread's lane. */
unsigned fibers_lane(void);

/* Counts the times that a wave has gone on from a barrier of its own. */
unsigned long long fibers_round(void);

#endif
