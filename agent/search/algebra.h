/* The dense linear algebra of a Gaussian process. Nearly all of its time goes into one loop, which adds in the same
 * order on every processor. */
#ifndef AGENT_SEARCH_ALGEBRA_H
#define AGENT_SEARCH_ALGEBRA_H

#include <stddef.h>

enum {
    ALGEBRA_BLOCK = 64 /* columns that are worked on at once */
};

struct matrix {
    float *cells;
    size_t stride; /* has room for whole blocks */
};

/* Zeroed. Free its cells with g_free. */
struct matrix matrix_new(int rows, int columns);

static inline float *matrix_row(const struct matrix *matrix, int row)
{
    return matrix->cells + (size_t)row * matrix->stride;
}

/* Subtracts from `out` the first `count` rows, each times its factor. */
void matrix_subtract_rows(const struct matrix *matrix, int count, const float *factors, int columns, float *out);

/* Turns the upper triangle of a covariance into U, such that it was U'U. */
void matrix_factor(const struct matrix *matrix, int size);

/* Replaces the columns B of `right` by X, where U'X = B. */
void matrix_solve(const struct matrix *factor, int size, const struct matrix *right, int columns);

/* Fills the lower triangle of `negated` with that of minus the inverse of U'U. */
void matrix_invert(const struct matrix *factor, int size, const struct matrix *negated);

#endif
