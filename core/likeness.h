/* How alike two problems of one operator are, and which of them a job learns from. */
#ifndef CORE_LIKENESS_H
#define CORE_LIKENESS_H

#include "core/problem.h"

#include <glib.h>

enum {
    LESSON_MOST_BYTES = 1200, /* of what one job has learnt about one solver */
    NEIGHBOURS_MOST = 32,
    NEIGHBOURS_MOST_BYTES = 28 << 10, /* of them all, as JSON */
};

/* Where a problem lies among the others. */
struct likeness {
    uint64_t family;
    int count;
    float logs[SHOAL_MAX_DIMENSIONS]; /* of its dimensions */
    float log_cost;
};

/* The key without its sizes: for a convolution its rank, layouts, types and direction. Free it with g_free. */
char *likeness_family(const char *key);

/* `count` is at most SHOAL_MAX_DIMENSIONS. */
struct likeness likeness_of(const char *key, const double *dimensions, int count, double cost);

struct likeness likeness_of_problem(const struct problem *problem);

/* A squared distance: about 1 for each dimension that is twice as large. */
double likeness_distance(const struct likeness *a, const struct likeness *b);

struct kin {
    const void *item; /* the caller's */
    double distance;
    size_t bytes; /* that it would add to a message */
    bool favoured;
};

/* Of an array of struct kin, the nearest first. Equal ones keep their order. */
void likeness_sort(GArray *kin);

/* Keeps the favoured and then the nearest, in that order, within the limits above. */
void likeness_keep_nearest(GArray *kin);

#endif
