#ifndef KERNELS_CONV_REFERENCE_ARGUMENTS_H
#define KERNELS_CONV_REFERENCE_ARGUMENTS_H

#include "kernels/conv/geometry.h"

/* One item of work computes this many neighbouring channels of the output, so each value that it loads serves several.
 */
#define REFERENCE_WIDTH 8

struct reference_arguments {
    struct conv_view view; /* the forward one, in every direction */
    long long items;
    long long slices; /* backward weights: how many items share each sum */
};

#endif
