/* The convolution as its definition reads, in double precision, for every device. It has no phases, tiles or packing,
 * so it shares with the solvers nothing but the tensors' strides.
 *
 * Definitions: ELEMENT_TYPE. */
#include "kernels/conv/reference_arguments.h"

struct sums {
    double value[REFERENCE_WIDTH];
    float magnitude[REFERENCE_WIDTH];
};

/* Elements `step` apart. */
struct line {
    const void *tensor;
    long long at, step;
};

/* Adds to sum i the dot product of `one` with the line that lies i * `apart` after `many`. */
SHOAL_FUNCTION void add_products(struct sums *sums, struct line one, struct line many, long long apart, int width,
                                 int length)
{
    for (int j = 0; j < length; j++) {
        float a = shoal_load(ELEMENT_TYPE, one.tensor, one.at + j * one.step);
        for (int i = 0; i < REFERENCE_WIDTH; i++) {
            float b = i < width ? shoal_load(ELEMENT_TYPE, many.tensor, many.at + j * many.step + i * apart) : 0;
            sums->value[i] += (double)a * b;
            sums->magnitude[i] += shoal_from_bits(shoal_bits(a * b) & 0x7fffffff);
        }
    }
}

SHOAL_FUNCTION void add_to_output(const struct sums *sums, void *values, void *magnitudes, long long at, long long step,
                                  int width)
{
    for (int i = 0; i < REFERENCE_WIDTH; i++) {
        if (i < width) {
            SHOAL_ATOMIC_ADD((double *)values + at + i * step, sums->value[i]);
            SHOAL_ATOMIC_ADD((float *)magnitudes + at + i * step, sums->magnitude[i]);
        }
    }
}

/* Takes the lowest digit off a number in mixed radix. */
SHOAL_FUNCTION int take_digit(long long *number, long long radix)
{
    int digit = (int)(*number % radix);
    *number /= radix;
    return digit;
}

SHOAL_FUNCTION void take_position(long long *number, const int size[3], int position[3])
{
    for (int axis = 2; axis >= 0; axis--)
        position[axis] = take_digit(number, size[axis]);
}

/* Returns the first of an item's channels. */
SHOAL_FUNCTION int take_channels(long long *number, int channels, int *width)
{
    int first = take_digit(number, (channels + REFERENCE_WIDTH - 1) / REFERENCE_WIDTH) * REFERENCE_WIDTH;
    *width = channels - first < REFERENCE_WIDTH ? channels - first : REFERENCE_WIDTH;
    return first;
}

SHOAL_FUNCTION long long offset(const struct conv_strides *strides, int group, int outer, int channel, const int at[3])
{
    return group * strides->group + outer * strides->outer + channel * strides->channel + at[0] * strides->axis[0] +
           at[1] * strides->axis[1] + at[2] * strides->axis[2];
}

/* Steps through the positions of a box, and returns 0 after the last. */
SHOAL_FUNCTION int advance(int position[3], const int size[3])
{
    for (int axis = 2; axis >= 0; axis--) {
        if (++position[axis] < size[axis])
            return 1;
        position[axis] = 0;
    }
    return 0;
}

/* The position of x that a position of y reads at a tap. Returns whether it is inside x along the first `axes`. */
SHOAL_FUNCTION int locate_x(const struct conv_view *view, const int y[3], const int tap[3], int axes, int x[3])
{
    int inside = 1;
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = y[axis] * view->stride[axis] + tap[axis] * view->dilation[axis] + view->origin[axis];
        inside &= axis >= axes || (x[axis] >= 0 && x[axis] < view->source_size[axis]);
    }
    return inside;
}

/* The reverse. Returns whether there is such a position of y. */
SHOAL_FUNCTION int locate_y(const struct conv_view *view, const int x[3], const int tap[3], int y[3])
{
    int exists = 1;
    for (int axis = 0; axis < 3; axis++) {
        int distance = x[axis] - view->origin[axis] - tap[axis] * view->dilation[axis];
        y[axis] = distance / view->stride[axis];
        exists &= distance >= 0 && distance % view->stride[axis] == 0 && y[axis] < view->size[axis];
    }
    return exists;
}

SHOAL_KERNEL(reference_forward, struct reference_arguments)
{
    const struct conv_view *view = &arguments.view;
    SHOAL_EACH (item, arguments.items) {
        long long rest = item;
        int y[3], x[3], tap[3] = {0, 0, 0}, width;
        take_position(&rest, view->size, y);
        int k = take_channels(&rest, view->columns, &width);
        int group = take_digit(&rest, view->groups);
        int n = (int)rest;
        struct sums sums = {{0}, {0}};
        do {
            if (!locate_x(view, y, tap, 3, x))
                continue;
            struct line inputs = {buffers.tensors[0], offset(&view->source, group, n, 0, x), view->source.channel};
            struct line weights = {buffers.tensors[1], offset(&view->filter, group, k, 0, tap), view->filter.channel};
            add_products(&sums, inputs, weights, view->filter.outer, width, view->channels);
        } while (advance(tap, view->taps));
        add_to_output(&sums, buffers.tensors[2], buffers.workspace, offset(&view->result, group, n, k, y),
                      view->result.channel, width);
    }
}

SHOAL_KERNEL(reference_backward_data, struct reference_arguments)
{
    const struct conv_view *view = &arguments.view;
    SHOAL_EACH (item, arguments.items) {
        long long rest = item;
        int x[3], y[3], tap[3] = {0, 0, 0}, width;
        take_position(&rest, view->source_size, x);
        int c = take_channels(&rest, view->channels, &width);
        int group = take_digit(&rest, view->groups);
        int n = (int)rest;
        struct sums sums = {{0}, {0}};
        do {
            if (!locate_y(view, x, tap, y))
                continue;
            struct line gradients = {buffers.tensors[2], offset(&view->result, group, n, 0, y), view->result.channel};
            struct line weights = {buffers.tensors[1], offset(&view->filter, group, 0, c, tap), view->filter.outer};
            add_products(&sums, gradients, weights, view->filter.channel, width, view->columns);
        } while (advance(tap, view->taps));
        add_to_output(&sums, buffers.tensors[0], buffers.workspace, offset(&view->source, group, n, c, x),
                      view->source.channel, width);
    }
}

/* A slice is every so-many-th row of y. */
SHOAL_KERNEL(reference_backward_weights, struct reference_arguments)
{
    const struct conv_view *view = &arguments.view;
    const long long rows = (long long)view->batch * view->size[0] * view->size[1];
    SHOAL_EACH (item, arguments.items) {
        long long rest = item;
        int tap[3], width;
        int c = take_digit(&rest, view->channels);
        take_position(&rest, view->taps, tap);
        int k = take_channels(&rest, view->columns, &width);
        int group = take_digit(&rest, view->groups);

        /* The part of a row of y that reads inside x. */
        int shift = tap[2] * view->dilation[2] + view->origin[2];
        int first = shift >= 0 ? 0 : (view->stride[2] - 1 - shift) / view->stride[2];
        int end = (view->source_size[2] - shift + view->stride[2] - 1) / view->stride[2];
        int length = (end < view->size[2] ? end : view->size[2]) - first;

        struct sums sums = {{0}, {0}};
        for (long long row = rest; row < rows; row += arguments.slices) {
            long long n = row;
            int x[3], y[3] = {0, 0, first};
            y[1] = take_digit(&n, view->size[1]);
            y[0] = take_digit(&n, view->size[0]);
            if (!locate_x(view, y, tap, 2, x))
                continue;
            struct line inputs = {buffers.tensors[0], offset(&view->source, group, (int)n, c, x),
                                  view->source.axis[2] * view->stride[2]};
            struct line gradients = {buffers.tensors[2], offset(&view->result, group, (int)n, k, y),
                                     view->result.axis[2]};
            add_products(&sums, inputs, gradients, view->result.channel, width, length);
        }
        add_to_output(&sums, buffers.tensors[1], buffers.workspace, offset(&view->filter, group, k, c, tap),
                      view->filter.outer, width);
    }
}
