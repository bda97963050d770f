/* What the lanes of a wave do together. Each lane leaves its part on a table, waits for the others, and takes what it
 * needs. Rounds take turns with two tables, so a lane that runs ahead overwrites nothing that is still needed. */
#include "tests/doubles/hip/fibers.h"

#include <stdint.h>

enum {
    MOST_SIDE = 32,
    MOST_DEPTH = 32,
};

struct table {
    unsigned long long round;
    uint64_t present; /* a bit for each lane */
    unsigned long long values[MOST_LANES];
    float a[MOST_SIDE][MOST_DEPTH], b[MOST_SIDE][MOST_DEPTH]; /* by row of A, and by column of B */
};

static struct table *join(void)
{
    static struct table tables[2];
    struct table *table = &tables[fibers_round() % 2];
    if (table->round != fibers_round())
        table->present = 0;
    table->round = fibers_round();
    table->present |= (uint64_t)1 << fibers_lane();
    return table;
}

/* A lane that takes no part gives poison. */
unsigned long long shim_shuffle(unsigned long long value, unsigned lane)
{
    struct table *table = join();
    table->values[fibers_lane()] = value;
    shim_wave_barrier();
    return table->present >> lane & 1 ? table->values[lane] : -1ULL;
}

/* The layouts are those of AMD's matrix instruction calculator, as docs/amd.md tabulates them. */
void shim_mfma(unsigned side, unsigned depth, const float *a, const float *b, float *d)
{
    struct table *table = join();
    unsigned own = fibers_lane() % side;
    unsigned part = fibers_lane() / side;
    unsigned held = side * depth / MOST_LANES;
    for (unsigned e = 0; e < held; e++) {
        table->a[own][held * part + e] = a[e];
        table->b[own][held * part + e] = b[e];
    }
    shim_wave_barrier();
    if (table->present != UINT64_MAX)
        shim_fault("only some lanes of the wave reached an MFMA");
    for (unsigned e = 0; e < side * side / MOST_LANES; e++) {
        unsigned row = 8 * (e / 4) + 4 * part + e % 4;
        float sum = 0;
        for (unsigned k = 0; k < depth; k++)
            sum += table->a[row][k] * table->b[own][k];
        d[e] = sum;
    }
}
