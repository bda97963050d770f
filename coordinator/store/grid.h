/* What the winners at a range's points say about the sizes between them. */
#ifndef COORDINATOR_STORE_GRID_H
#define COORDINATOR_STORE_GRID_H

#include "core/json.h"
#include "core/range.h"

/* Whose winner is as good as any at the other end of a gap between two points, on every line of the grid. */
enum {
    GAP_LOWER_SERVES = 1,
    GAP_UPPER_SERVES = 2,
};

/* Zero when nothing is known. */
struct gaps {
    unsigned char serves[RANGE_MOST_SPANS][RANGE_MOST_POINTS];
};

/* `points` has one for each of the grid's: {winner, close: [all that were within noise of it]}, or no winner. */
struct gaps grid_judge(const struct range *range, const cJSON *const *points);

/* Adds a point in each gap where neither serves, the widest first, while the grid may grow. Returns how many. */
int grid_split(struct range *range, const struct gaps *gaps);

/* The sizes that a point serves, as in "batch=12:22". Free it with g_free. */
char *grid_interval(const struct range *range, const struct gaps *gaps, const int *places);

#endif
