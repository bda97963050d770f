#include "kernels/conv/operator.h"

#include "core/conv.h"
#include "core/error.h"
#include "kernels/conv/reference_arguments.h"
#include "kernels/conv/view.h"

extern const char reference_source[];

enum {
    ITEMS_PER_COMPUTE_UNIT = 8192
};

static bool signature(const void *problem, struct shoal_signature *signature, struct shoal_error *error)
{
    const struct shoal_conv *conv = problem;
    if (!view_applies(conv, error))
        return fail_within(error, "the reference cannot compute the problem");
    for (int tensor = 0; tensor < SHOAL_CONV_TENSORS; tensor++) {
        signature->tensors[tensor].type = conv->tensors[tensor].type;
        signature->tensors[tensor].elements = conv_elements(conv, tensor);
    }
    signature->tensor_count = SHOAL_CONV_TENSORS;
    signature->output = view_output(conv);
    int64_t depth = view_largest_sizes(conv).depth;
    signature->terms = depth > 1 ? depth : 1;
    return true;
}

static void reference(const void *problem, const struct shoal_target *target, struct shoal_plan *plan)
{
    static const char *const kernels[] = {[SHOAL_CONV_X] = "reference_backward_data",
                                          [SHOAL_CONV_W] = "reference_backward_weights",
                                          [SHOAL_CONV_Y] = "reference_forward"};
    const struct shoal_conv *conv = problem;
    struct reference_arguments arguments = {.view = view_forward(conv), .slices = 1};
    int output = view_output(conv);
    int across = output == SHOAL_CONV_X ? arguments.view.channels : arguments.view.columns;
    arguments.items = conv_elements(conv, output) / across * divide_up(across, REFERENCE_WIDTH);
    if (output == SHOAL_CONV_W) {
        /* A few long sums would leave most of a GPU idle. */
        int64_t rows = view_pixels(&arguments.view) / conv->y_size[2];
        int64_t wanted = divide_up((int64_t)target->compute_units * ITEMS_PER_COMPUTE_UNIT, arguments.items);
        arguments.slices = wanted < rows ? wanted : rows;
        arguments.items *= arguments.slices;
    }
    plan->source = reference_source;
    shoal_plan_define(plan, "ELEMENT_TYPE", (int)conv->tensors[output].type);
    shoal_plan_launch(plan, shoal_launch_each(kernels[output], arguments.items), &arguments, sizeof arguments);
}

const struct shoal_operator conv_operator = {
    .description = &conv_description,
    .signature = signature,
    .reference = reference,
};
