/* Any reorder. An item is REORDER_WIDTH elements that are neighbours in both tensors, and the axes count items. A
 * thread loads REORDER_UNROLL items before it stores any. */
#include "kernels/reorder/chunk.hip"

struct reorder_offsets {
    long long x, y;
};

SHOAL_FUNCTION reorder_offsets reorder_locate(const reorder_arguments &arguments, long long item)
{
    reorder_offsets offsets = {0, 0};
#pragma unroll 1
    for (int i = 0; i < arguments.rank; i++) {
        const reorder_axis &axis = arguments.axes[i];
        const long long rest = item >> 31 ? item / axis.length : quotient_of((unsigned)item, axis.divisor);
        offsets.x += (item - rest * axis.length) * axis.strides[0];
        offsets.y += (item - rest * axis.length) * axis.strides[1];
        item = rest;
    }
    return offsets;
}

template <int size>
SHOAL_FUNCTION void reorder_items(const shoal_buffers &buffers, const reorder_arguments &arguments)
{
    typedef reorder_chunk<size, REORDER_WIDTH> item;
    const long long share = blockDim.x * REORDER_UNROLL;
    for (long long first = blockIdx.x * share + threadIdx.x; first < arguments.items; first += gridDim.x * share) {
        item items[REORDER_UNROLL] = {};
        long long places[REORDER_UNROLL] = {};
#pragma unroll
        for (int i = 0; i < REORDER_UNROLL; i++) {
            const reorder_offsets offsets = reorder_locate(arguments, first + i * blockDim.x);
            places[i] = offsets.y;
            items[i] = ((const item *)buffers.tensors[0])[offsets.x]; /* past the last item, the first ones again */
        }
#pragma unroll
        for (int i = 0; i < REORDER_UNROLL; i++)
            if (first + i * blockDim.x < arguments.items)
                reorder_write((item *)buffers.tensors[1] + places[i], items[i], arguments.factors);
    }
}

#define REORDER_ITEMS(size)                                                                                            \
    extern "C" __global__ void __launch_bounds__(REORDER_MAX_THREADS)                                                  \
        reorder_items_##size(const shoal_buffers buffers, const reorder_arguments arguments)                           \
    {                                                                                                                  \
        if constexpr ((REORDER_SIZES & size) != 0)                                                                     \
            reorder_items<size>(buffers, arguments);                                                                   \
    }
REORDER_EACH_SIZE(REORDER_ITEMS)
