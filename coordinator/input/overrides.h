/* --layout, --type and --batch, which override every convolution of a list. */
#ifndef COORDINATOR_INPUT_OVERRIDES_H
#define COORDINATOR_INPUT_OVERRIDES_H

#include "core/range.h"
#include "shoal_conv.h"

/* Zero overrides nothing. */
struct overrides {
    const char *layout; /* NCHW and NHWC stand for NCDHW and NDHWC in 3-D, and the other way round */
    enum shoal_type type;
    int batch;
    struct span batches; /* where the batch size is a range, whose largest is `batch` */
};

/* Applies them, and checks the problem. */
bool overrides_apply(const struct overrides *overrides, struct shoal_conv *conv, struct shoal_error *error);

/* The batch size, which replaces any range of it. Other operators' ranges stay as they are. */
bool overrides_apply_to_range(const struct overrides *overrides, struct range *range, struct shoal_error *error);

/* The types of the three tensors under a verb of that type. */
void overrides_set_type(struct shoal_conv *conv, enum shoal_type type);

#endif
