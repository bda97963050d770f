#include "agent/search/fit.h"

#include <math.h>

/* What is believed before any trial: the scores' variance, worth two points; how far weights stray from the usual. */
static const float usual_variance = 0.25F;
static const float loose_deviation = 1.5F;
static const float other_deviation = 0.7F;

float fit_whiten(const struct matrix *factor, const struct point *points, const bool *unknown, int count,
                 float *whitened)
{
    float squares = 2 * usual_variance;
    int known = 2;
    for (int i = 0; i < count; i++)
        whitened[i] = points[i].score;
    for (int i = 0; i < count; i++) {
        const float *row = matrix_row(factor, i);
        bool counts = !unknown || !unknown[i];
        float value = whitened[i] = counts ? whitened[i] / row[i] : 0;
        for (int j = i + 1; j < count; j++)
            whitened[j] -= row[j] * value;
        squares += value * value;
        known += counts;
    }
    return squares / (float)known;
}

/* The gradient of the log likelihood is that of the covariance K times (a a' / variance - inverse of K) / 2, where
 * K a = scores. */
static void find_gradient(struct covariance *covariance, const struct point *points, int count,
                          const struct weights *weights, struct weights *gradient)
{
    struct matrix factor = matrix_new(count, count);
    struct matrix numbers = matrix_new(count, count);
    g_autofree float *a = g_new(float, (size_t)count);
    covariance_set_weights(covariance, weights);
    covariance_factor(covariance, points, count, &factor);
    float variance = fit_whiten(&factor, points, NULL, count, a);
    for (int i = count; i-- > 0;) {
        const float *row = matrix_row(&factor, i);
        for (int j = i + 1; j < count; j++)
            a[i] -= row[j] * a[j];
        a[i] /= row[i];
    }
    matrix_invert(&factor, count, &numbers);
    for (int i = 0; i < count; i++) {
        float *row = matrix_row(&numbers, i);
        for (int j = 0; j <= i; j++)
            row[j] = (row[j] + a[i] / variance * a[j]) / 2;
    }
    covariance_gradient(covariance, weights, points, count, &numbers, gradient);
    g_free(factor.cells);
    g_free(numbers.cells);
}

/* Whether it matters a great deal for some solvers, and not at all for others. */
static bool is_loose(int weight)
{
    return weight < WEIGHT_PARAMETERS ? weight >= WEIGHT_COST
                                      : (weight - WEIGHT_PARAMETERS) % ASPECTS == ASPECT_ALIGNMENT;
}

/* A weight's stride grows while its gradient keeps its sign, and halves when that turns. */
void fit_weights(struct covariance *covariance, const struct point *points, int count, int steps, float stride,
                 struct weights *weights)
{
    float strides[WEIGHT_COUNT];
    float earlier[WEIGHT_COUNT] = {0};
    for (int i = 0; i < WEIGHT_COUNT; i++)
        strides[i] = stride;
    for (int step = 0; step < steps; step++) {
        struct weights gradient;
        find_gradient(covariance, points, count, weights, &gradient);
        for (int i = 0; i < WEIGHT_COUNT; i++) {
            float deviation = is_loose(i) ? loose_deviation : other_deviation;
            float slope = gradient.logs[i] - weights->logs[i] / (deviation * deviation);
            strides[i] *= slope * earlier[i] > 0 ? 1.2F : slope * earlier[i] < 0 ? 0.5F : 1;
            weights->logs[i] += isfinite(slope) ? CLAMP(slope, -strides[i], strides[i]) : 0;
            earlier[i] = slope;
        }
    }
}
