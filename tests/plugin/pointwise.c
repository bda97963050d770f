/* A plug-in by itself: a 1x1 convolution that knows NCHW alone, and the wrapper that offers it in any layout. */
#include "shoal_conv.h"
#include "shoal_transposed.h"

static const char source[] =
    "struct sizes { long long count, channels, columns, pixels; };\n"
    "SHOAL_KERNEL(pointwise, struct sizes) {\n"
    "    const struct sizes s = arguments;\n"
    "    const float *x = (float *)buffers.tensors[0], *w = (float *)buffers.tensors[1];\n"
    "    SHOAL_EACH(i, s.count) {\n"
    "        long long pixel = i % s.pixels, k = i / s.pixels % s.columns, n = i / s.pixels / s.columns;\n"
    "        float sum = 0;\n"
    "        for (long long c = 0; c < s.channels; c++)\n"
    "            sum += x[(n * s.channels + c) * s.pixels + pixel] * w[k * s.channels + c];\n"
    "        ((float *)buffers.tensors[2])[i] = sum;\n"
    "    }\n"
    "}\n";

static bool applies(const void *problem, const struct shoal_target *target, struct shoal_error *reason)
{
    (void)target;
    const struct shoal_conv *conv = problem;
    bool fits = conv->direction == SHOAL_FORWARD && conv->groups == 1;
    for (int tensor = 0; tensor < SHOAL_CONV_TENSORS; tensor++)
        fits = fits && conv->tensors[tensor].type == SHOAL_FP32 && strcmp(conv->tensors[tensor].layout, "NCHW") == 0;
    for (int axis = 0; axis < 3; axis++)
        fits = fits && conv->filter[axis] == 1 && conv->pad[axis] == 0 && conv->stride[axis] == 1 &&
               conv->x_size[axis] == conv->y_size[axis];
    return fits || shoal_fail(reason, "it takes only plain 1x1 filters, forward, in NCHW and FP32");
}

static void plan(const void *problem, const struct shoal_target *target, const struct shoal_config *config,
                 struct shoal_plan *plan)
{
    (void)target;
    (void)config;
    const struct shoal_conv *conv = problem;
    long long pixels = (long long)conv->y_size[1] * conv->y_size[2];
    const long long sizes[] = {pixels * conv->batch * conv->y_channels, conv->x_channels, conv->y_channels, pixels};
    plan->source = source;
    shoal_plan_launch(plan, shoal_launch_each("pointwise", sizes[0]), sizes, sizeof sizes);
}

static const struct shoal_solver pointwise = {
    .name = "pointwise", .operator_name = "conv", .applies = applies, .plan = plan};

SHOAL_TRANSPOSED(transposed, "pointwise_transposed", &pointwise, "NCHW")

const struct shoal_plugin shoal_plugin = {
    .abi = SHOAL_PLUGIN_ABI,
    .solvers = (const struct shoal_solver *const[]){&pointwise, &transposed, NULL},
};
