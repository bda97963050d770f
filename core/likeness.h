/* How alike two problems of one operator are. */
#ifndef CORE_LIKENESS_H
#define CORE_LIKENESS_H

#include "core/problem.h"

/* Where a problem lies among the others. */
struct likeness {
    uint64_t family; /* a hash of the key without its sizes: for a convolution its rank, layouts, types and direction */
    int count;
    float logs[SHOAL_MAX_DIMENSIONS]; /* of its dimensions */
    float log_cost;
};

/* `count` is at most SHOAL_MAX_DIMENSIONS. */
struct likeness likeness_of(const char *key, const double *dimensions, int count, double cost);

struct likeness likeness_of_problem(const struct problem *problem);

/* A squared distance: about 1 for each dimension that is twice as large. */
double likeness_distance(const struct likeness *a, const struct likeness *b);

#endif
