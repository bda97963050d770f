/* What the reorder's kernels do to one element, which they hold as its bits. This is both C and HIP. These kernels are
 * compiled together with any solver's, so every name begins with "reorder".
 *
 * Definitions: REORDER_SIZES, the sum of the sizes of element that need a kernel; REORDER_TYPE, the type to compute in,
 * with REORDER_READS_Y. Without them there are kernels for every size, which copy bits. */
#ifndef KERNELS_REORDER_ELEMENT_H
#define KERNELS_REORDER_ELEMENT_H

#include "kernels/reorder/arguments.h"

#if !defined(REORDER_SIZES)
#define REORDER_SIZES 15
#endif
#if !defined(REORDER_TYPE)
#define REORDER_TYPE 0
#define REORDER_READS_Y 0
#endif

/* Each kernel has a name for each size, and is empty unless REORDER_SIZES asks for it. */
#define REORDER_EACH_SIZE(KERNEL) KERNEL(1) KERNEL(2) KERNEL(4) KERNEL(8)

union reorder_double {
    unsigned long long bits;
    double value;
};

SHOAL_FUNCTION float reorder_float(unsigned long long bits)
{
    return REORDER_TYPE == SHOAL_TYPE_FP32 ? shoal_from_bits((unsigned)bits)
                                           : shoal_widen(REORDER_TYPE, (unsigned short)bits);
}

/* The new bits of y. In double, INT8's products are exact, so every device finds the same ties. */
SHOAL_FUNCTION unsigned long long reorder_blend(struct reorder_factors factors, unsigned long long x,
                                                unsigned long long y)
{
    if (REORDER_TYPE == 0)
        return x;
    if (REORDER_TYPE == SHOAL_TYPE_INT8) {
        double sum = factors.alpha * (signed char)x + (REORDER_READS_Y ? factors.beta * (signed char)y : 0);
        return (unsigned char)shoal_saturate(SHOAL_TYPE_INT8, sum);
    }
    if (REORDER_TYPE == SHOAL_TYPE_FP64) {
        union reorder_double from = {x}, to = {y};
        to.value = REORDER_READS_Y ? factors.alpha * from.value + factors.beta * to.value : factors.alpha * from.value;
        return to.bits;
    }
    float sum = (float)factors.alpha * reorder_float(x);
    if (REORDER_READS_Y)
        sum += (float)factors.beta * reorder_float(y);
    return REORDER_TYPE == SHOAL_TYPE_FP32 ? shoal_bits(sum) : shoal_narrow(REORDER_TYPE, sum);
}

#endif
