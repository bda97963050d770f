/* Turns a convolution problem into the views that its solvers compute. */
#ifndef KERNELS_CONV_VIEW_H
#define KERNELS_CONV_VIEW_H

#include "kernels/conv/geometry.h"
#include "shoal_conv.h"

/* Whether the problem is of a kind that a view describes and the reference computes. */
bool view_applies(const struct shoal_conv *conv, struct shoal_error *reason);

/* From x to y, whatever the problem's direction. */
struct conv_view view_forward(const struct shoal_conv *conv);

/* The views that together compute the problem: several only for strided backward data, where some may have no taps. */
int view_count(const struct shoal_conv *conv);
struct conv_view view_at(const struct shoal_conv *conv, int index);

int64_t view_pixels(const struct conv_view *view);
int64_t view_patch(const struct conv_view *view);

/* The tensor that the problem computes. */
int view_output(const struct shoal_conv *conv);

static inline int64_t divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

#endif
