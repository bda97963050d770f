/* The places of a tensor's elements that are not zero, in order. Chunks are counted, the counts are added up in a tree,
 * and each chunk finds in that tree where its rows begin. */
enum {
    NONZERO_X,
    NONZERO_PLACES,
    NONZERO_SIZE,
    NONZERO_MOST_RANK = 5,
};

struct nonzero {
    long long lengths[NONZERO_MOST_RANK];
    int rank, type;
};

struct nonzero_arguments {
    struct nonzero problem;
    long long elements;
    long long nodes, first; /* of one level of the tree, and where that begins in the workspace */
    int chunk, fan;
    int set; /* of inputs */
    unsigned seed;
};

#ifdef SHOAL_KERNEL
#define IS_NONZERO(index) (shoal_load_double(TYPE, buffers.tensors[NONZERO_X], index) != 0)

SHOAL_KERNEL(count, struct nonzero_arguments)
{
    SHOAL_EACH (chunk, arguments.nodes) {
        long long end =
            (chunk + 1) * arguments.chunk < arguments.elements ? (chunk + 1) * arguments.chunk : arguments.elements;
        int found = 0;
        for (long long i = chunk * arguments.chunk; i < end; i++)
            found += IS_NONZERO(i);
        ((int *)buffers.workspace)[chunk] = found;
    }
}

/* Makes the level after the given one. */
SHOAL_KERNEL(add, struct nonzero_arguments)
{
    int *level = (int *)buffers.workspace + arguments.first;
    SHOAL_EACH (parent, (arguments.nodes + arguments.fan - 1) / arguments.fan) {
        int sum = 0;
        for (long long i = parent * arguments.fan; i < (parent + 1) * arguments.fan && i < arguments.nodes; i++)
            sum += level[i];
        level[arguments.nodes + parent] = sum;
    }
}

SHOAL_FUNCTION long long rows_before(const int *level, long long node, long long nodes, int fan)
{
    long long rows = 0;
    for (; nodes > 1; level += nodes, nodes = (nodes + fan - 1) / fan, node /= fan)
        for (long long sibling = node - node % fan; sibling < node; sibling++)
            rows += level[sibling];
    return rows;
}

SHOAL_KERNEL(place, struct nonzero_arguments)
{
    const int *counts = (const int *)buffers.workspace;
    SHOAL_EACH (chunk, arguments.nodes) {
        if (chunk == 0)
            *(int *)buffers.tensors[NONZERO_SIZE] = counts[arguments.first];
        if (counts[chunk] == 0)
            continue;
        int *row =
            (int *)buffers.tensors[NONZERO_PLACES] + rows_before(counts, chunk, arguments.nodes, arguments.fan) * RANK;
        for (long long i = chunk * arguments.chunk; i < (chunk + 1) * arguments.chunk && i < arguments.elements; i++) {
            if (!IS_NONZERO(i))
                continue;
            unsigned rest = (unsigned)i;
            for (int axis = RANK - 1; axis > 0; rest /= (unsigned)arguments.problem.lengths[axis--])
                row[axis] = (int)(rest % (unsigned)arguments.problem.lengths[axis]);
            row[0] = (int)rest;
            row += RANK;
        }
    }
}

/* It counts through the places, and divides nothing. */
SHOAL_KERNEL(reference, struct nonzero_arguments)
{
    SHOAL_EACH (once, 1) {
        int at[RANK] = {0}, rows = 0;
        for (long long i = 0; i < arguments.elements; i++) {
            for (int axis = 0; axis < RANK && IS_NONZERO(i); axis++)
                ((double *)buffers.tensors[NONZERO_PLACES])[(long long)rows * RANK + axis] = at[axis];
            rows += IS_NONZERO(i);
            for (int axis = RANK - 1; axis >= 0 && ++at[axis] == arguments.problem.lengths[axis]; axis--)
                at[axis] = 0;
        }
        *(int *)buffers.tensors[NONZERO_SIZE] = rows;
    }
}

/* A quarter, none, all, or only the last. Zeros have either sign. */
SHOAL_KERNEL(inputs, struct nonzero_arguments)
{
    SHOAL_EACH (i, arguments.elements) {
        unsigned bits = shoal_random(arguments.seed, i);
        int wanted = arguments.set == 0   ? bits >> 30 == 0
                     : arguments.set == 3 ? i == arguments.elements - 1
                                          : arguments.set == 2;
        float size = wanted ? (float)(1 + (bits >> 1 & 63)) : 0;
        shoal_store(TYPE, buffers.tensors[NONZERO_X], i, bits & 1 ? -size : size);
    }
}
#endif
