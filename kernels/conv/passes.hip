/* Passes over the output, before or after a solver's main kernel. They find it as tensor 0, and the partial sums as
 * tensor 1.
 *
 * Definitions: RESULT_TYPE. */
#include "kernels/conv/passes_arguments.h"

#if RESULT_TYPE == SHOAL_TYPE_INT32
typedef int pass_sum;
#else
typedef float pass_sum;
#endif

struct alignas(16) pass_run {
    pass_sum values[4];
};

/* Adds up the splits in a fixed order, so the result is the same on every run. */
extern "C" __global__ void __launch_bounds__(PASS_THREADS)
    pass_add_splits(const shoal_buffers buffers, const pass_arguments a)
{
    __shared__ pass_run shares[PASS_THREADS];
    const int lanes = PASS_THREADS / a.ways;
    const int way = threadIdx.x / lanes;
    const long long first = ((long long)blockIdx.x * lanes + threadIdx.x % lanes) * 4;
    pass_run sum = {};
    auto add = [&](const pass_run run) {
#pragma unroll
        for (int i = 0; i < 4; i++)
            sum.values[i] += run.values[i];
    };
    if (first < a.elements)
#pragma unroll 4
        for (int split = way; split < a.splits; split += a.ways)
            add(*(const pass_run *)((const pass_sum *)buffers.tensors[1] + split * a.pitch + first));
    shares[threadIdx.x] = sum;
    __syncthreads();
    if (way > 0)
        return;
#pragma unroll 4
    for (int other = 1; other < a.ways; other++)
        add(shares[threadIdx.x + other * lanes]);
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (first + i < a.elements && RESULT_TYPE == SHOAL_TYPE_INT32)
            ((pass_sum *)buffers.tensors[0])[first + i] = sum.values[i];
        else if (first + i < a.elements)
            shoal_store(RESULT_TYPE, buffers.tensors[0], first + i, sum.values[i]);
}

SHOAL_KERNEL(pass_clear, pass_arguments)
{
    constexpr int EACH = RESULT_TYPE == SHOAL_TYPE_FP16 || RESULT_TYPE == SHOAL_TYPE_BF16 ? 8 : 4;
    SHOAL_EACH (i, arguments.elements / EACH)
        ((pass_run *)buffers.tensors[0])[i] = {};
    SHOAL_EACH (i, arguments.elements % EACH)
        shoal_store(RESULT_TYPE, buffers.tensors[0], arguments.elements - 1 - i, 0);
}
