/* Fits a covariance to the scores of some points. */
#ifndef AGENT_SEARCH_FIT_H
#define AGENT_SEARCH_FIT_H

#include "agent/search/covariance.h"

/* Solves U'x = scores, where the score of each point that is `unknown` is just what the earlier ones predict; that list
 * may be NULL. Returns the variance by which the covariance is best multiplied. */
float fit_whiten(const struct matrix *factor, const struct point *points, const bool *unknown, int count,
                 float *whitened);

/* Takes a few steps of no more than `stride` towards the weights that make the scores likeliest. It leaves the
 * covariance set for other weights. */
void fit_weights(struct covariance *covariance, const struct point *points, int count, int steps, float stride,
                 struct weights *weights);

#endif
