#ifndef KERNELS_CONV_GPU_GEMM_ARGUMENTS_H
#define KERNELS_CONV_GPU_GEMM_ARGUMENTS_H

/* The values of MATRIX_UNIT. */
#define MATRIX_NONE 0
#define MATRIX_MMA 1
#define MATRIX_MFMA 2

/* For 0 <= n < 2^31: n / value = (high word of n * multiplier + n) >> shift. */
struct gpu_gemm_divisor {
    unsigned value, multiplier, shift;
};

/* In bytes. Offsets are summed modulo 2^32, which is right for every element that exists. */
struct gpu_gemm_strides {
    unsigned start, group, outer, channel, axis[3];
};

/* A struct conv_view, in the form that is cheapest for a GPU. */
struct gpu_gemm_arguments {
    struct gpu_gemm_divisor size[3], taps[3], channels;
    int pixels, patch, columns;
    int source_size[3], stride[3], dilation[3], origin[3];
    struct gpu_gemm_strides source, filter, result;
    /* A block's number is (group, split, tile row, tile column) in mixed radix. */
    struct gpu_gemm_divisor splits, tiles_m, tiles_n;
    int split_depth;     /* a multiple of the tile's */
    int output_elements; /* with several splits, each has that many partial sums in the workspace */
};

struct gpu_gemm_pass_arguments {
    long long elements;
    int splits;
};

#endif
