/* Which other problems a job learns from. */
#ifndef CORE_KIN_H
#define CORE_KIN_H

#include "core/likeness.h"

#include <glib.h>

enum {
    LESSON_MOST_BYTES = 1200, /* of what one job has learnt about one solver */
    NEIGHBOURS_MOST = 32,
    NEIGHBOURS_MOST_BYTES = 28 << 10, /* of them all, as JSON */
};

struct kin {
    const void *item; /* the caller's */
    double distance;
    size_t bytes; /* that it would add to a message */
    bool favoured;
};

/* Of an array of struct kin, the nearest first. Equal ones keep their order. */
void kin_sort(GArray *kin);

/* Keeps the favoured and then the nearest, in that order, within the limits above. */
void kin_keep_nearest(GArray *kin);

#endif
