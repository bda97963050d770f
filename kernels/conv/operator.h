/* The convolution operator: its buffers and its reference. */
#ifndef KERNELS_CONV_OPERATOR_H
#define KERNELS_CONV_OPERATOR_H

#include "shoal_plugin.h"

extern const struct shoal_operator conv_operator;

#endif
