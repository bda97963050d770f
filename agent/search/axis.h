/* One parameter that varies, and the ways in which two of its values can differ. */
#ifndef AGENT_SEARCH_AXIS_H
#define AGENT_SEARCH_AXIS_H

#include <glib.h>
#include <stdbool.h>

enum {
    AXIS_MOST_LEVELS = 48 /* with more values than this, neighbouring ones share a level */
};

enum aspect {
    ASPECT_SIZE,      /* on a logarithmic scale */
    ASPECT_IDENTITY,  /* they differ at all */
    ASPECT_ROUNDNESS, /* only one is a power of two */
    ASPECT_ALIGNMENT, /* the largest powers of two that divide them */
    ASPECTS,
};

struct axis {
    int parameter;
    int level_count;
    int values[AXIS_MOST_LEVELS];                                   /* the largest of each level */
    bool uneven[AXIS_MOST_LEVELS];                                  /* over 4, and no power of two */
    float differences[ASPECTS][AXIS_MOST_LEVELS][AXIS_MOST_LEVELS]; /* from 0 to 1 */
};

/* `values` holds two or more ints, sorted and distinct. */
void axis_make(struct axis *axis, int parameter, const GArray *values, bool named);

int axis_level(const struct axis *axis, int value);

/* Adds a value to such an array, unless it is there. */
void axis_note_value(GArray *values, int value);

#endif
