/* How much the score of one trial says about that of another: the likeness of their configs times that of their
 * problems. Trials of one problem also share its offset. */
#ifndef AGENT_SEARCH_COVARIANCE_H
#define AGENT_SEARCH_COVARIANCE_H

#include "agent/search/algebra.h"
#include "agent/search/weights.h"
#include "core/kin.h"

enum {
    OWN_PROBLEM = 0,
    MOST_PROBLEMS = 1 + NEIGHBOURS_MOST,
};

struct point {
    int problem;
    unsigned char levels[SEARCH_MOST_PARAMETERS]; /* on each axis */
    float score;                                  /* lower is faster; they average about 0 */
};

typedef float level_table[AXIS_MOST_LEVELS][AXIS_MOST_LEVELS];

struct covariance {
    int axis_count, problem_count;
    struct axis *axes;
    struct likeness problems[MOST_PROBLEMS];

    /* What follows is set from the weights. */
    level_table *distances; /* for each axis */
    float between_problems[MOST_PROBLEMS][MOST_PROBLEMS];
    float noise;
};

void covariance_set_weights(struct covariance *covariance, const struct weights *weights);

/* Of a config of the own problem, before any trial. */
float covariance_variance(const struct covariance *covariance);

/* Between the point and `count` configs of the own problem, whose levels are given axis by axis. */
void covariance_row(const struct covariance *covariance, const struct point *point, const unsigned char *levels,
                    int count, float *row);

/* The factor U of the points' covariance. */
void covariance_factor(const struct covariance *covariance, const struct point *points, int count,
                       const struct matrix *factor);

/* The gradient, by the weights, of the sum over all pairs of points of their covariance times a number. `numbers` has
 * those in its lower triangle. */
void covariance_gradient(const struct covariance *covariance, const struct weights *weights, const struct point *points,
                         int count, const struct matrix *numbers, struct weights *gradient);

#endif
