/* The reorder as an operator: its buffers and its reference. */
#ifndef KERNELS_REORDER_OPERATOR_H
#define KERNELS_REORDER_OPERATOR_H

#include "shoal_plugin.h"

extern const struct shoal_operator reorder_operator;

#endif
