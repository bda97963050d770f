#ifndef KERNELS_CONV_PASSES_ARGUMENTS_H
#define KERNELS_CONV_PASSES_ARGUMENTS_H

#define PASS_THREADS 256

struct pass_arguments {
    long long elements;
    long long pitch; /* sums from one split's partial sums to the next's, a multiple of 4 */
    int splits;
    int ways; /* threads that share the splits of one element, a power of 2 */
};

#endif
