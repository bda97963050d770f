/* Batched transposes through shared memory. A block moves one tile, and a thread REORDER_LOADS chunks of it.
 *
 * Both tensors move in aligned chunks of 16 bytes, however their runs are aligned. Only the elements at the ends of a
 * run that fill no chunk move one by one. Loads may take in the rest of such a chunk.
 *
 * Shared memory holds an image of the tile as the imaged tensor has it. The pitch leaves each row as far from alignment
 * as it is there, so that tensor's chunks go in or out whole. The other tensor's chunks run down the columns, and are
 * taken apart or put together an element at a time. The swizzle spreads those of neighbouring lanes over the banks. */
#include "kernels/reorder/chunk.hip"

template <int size>
struct reorder_tile {
    enum {
        width = REORDER_CHUNK_BYTES / size
    };
    typedef reorder_chunk<size, width> chunk;
    typedef reorder_chunk<size, 1> single;

    /* One tensor's part of the tile. */
    struct side {
        chunk *start;  /* holds the first element */
        unsigned lead; /* the elements before that one */
        unsigned stride, runs;
        int length;
    };

    /* One chunk of a side. Its elements from `begin` to `end` are in the tile. */
    struct spot {
        chunk *global;
        unsigned shared, step; /* bytes, before the swizzle: to its first element, and to each next */
        int begin, end;

        __device__ bool is_full() const
        {
            return begin <= 0 && end >= width;
        }
    };

    const reorder_job &job;
    char *const image;
    side rows, columns;

    static __device__ side side_at(void *tensor, long long first, unsigned stride, unsigned runs, unsigned length)
    {
        return {(chunk *)tensor + (unsigned long long)first / width, (unsigned)first % width, stride, runs,
                (int)length};
    }

    __device__ reorder_tile(const reorder_job &job, unsigned block, void *x, void *y, char *image)
        : job(job), image(image)
    {
        const unsigned band = quotient_of(block, job.by_tiles_across);
        unsigned batch = quotient_of(band, job.by_tiles_down);
        const unsigned column = (block - band * job.tiles_across) * job.tile_columns;
        const unsigned row = (band - batch * job.tiles_down) * job.tile_rows;
        const unsigned across = job.columns - column < job.tile_columns ? job.columns - column : job.tile_columns;
        const unsigned down = job.rows - row < job.tile_rows ? job.rows - row : job.tile_rows;
        long long in_rows = (unsigned long long)row * job.row_stride + column;
        long long in_columns = (unsigned long long)column * job.column_stride + row;
#pragma unroll 1
        for (int i = 0; i < job.batch_rank; i++) {
            const unsigned rest = quotient_of(batch, job.batches[i].divisor);
            const unsigned index = batch - rest * (unsigned)job.batches[i].length;
            in_rows += index * job.batches[i].strides[job.imaged];
            in_columns += index * job.batches[i].strides[1 - job.imaged];
            batch = rest;
        }
        rows = side_at(job.imaged ? y : x, in_rows, job.row_stride, job.whole_rows ? 1 : down,
                       job.whole_rows ? down * across : across);
        columns = side_at(job.imaged ? x : y, in_columns, job.column_stride, across, down);
    }

    template <bool in_rows>
    __device__ spot locate(int turn) const
    {
        const side &own = in_rows ? rows : columns;
        const unsigned item = threadIdx.x + turn * blockDim.x;
        unsigned run, along;
        if (in_rows) {
            run = quotient_of(item, job.by_row_chunks);
            along = item - run * job.row_chunks;
        } else {
            const unsigned piece = quotient_of(item / REORDER_PIECE_CHUNKS, job.by_tile_columns);
            run = item / REORDER_PIECE_CHUNKS - piece * job.tile_columns;
            along = piece * REORDER_PIECE_CHUNKS + item % REORDER_PIECE_CHUNKS;
        }
        const unsigned long long first = (unsigned long long)run * own.stride + own.lead;
        const int at = (int)(along * width - (unsigned)first % width);
        const unsigned shared = rows.lead + (in_rows ? run * job.pitch + at : at * job.pitch + run);
        return {own.start + (first / width + along), shared * size, in_rows ? size : job.pitch * size, -at,
                run < own.runs ? own.length - at : 0};
    }

    template <typename type>
    __device__ type &in_image(const spot &at, int element) const
    {
        const unsigned offset = at.shared + element * at.step;
        return *(type *)(image + (offset ^ (offset >> job.swizzle_shift & job.swizzle_mask)));
    }

    template <bool in_rows>
    __device__ void load() const
    {
        spot spots[REORDER_LOADS];
        chunk chunks[REORDER_LOADS];
#pragma unroll
        for (int turn = 0; turn < REORDER_LOADS; turn++) {
            spots[turn] = locate<in_rows>(turn);
            if (spots[turn].end > 0)
                chunks[turn].copy(*spots[turn].global);
        }
#pragma unroll
        for (int turn = 0; turn < REORDER_LOADS; turn++) {
            const spot &at = spots[turn];
            if (in_rows) {
                if (at.end > 0)
                    in_image<chunk>(at, 0).copy(chunks[turn]);
            } else if (at.is_full()) {
#pragma unroll
                for (int i = 0; i < width; i++)
                    in_image<typename chunk::element>(at, i) = chunks[turn].get(i);
            } else {
#pragma unroll 1
                for (int i = at.begin > 0 ? at.begin : 0; i < at.end && i < width; i++)
                    in_image<single>(at, i) = ((const single *)at.global)[i];
            }
        }
    }

    template <bool in_rows>
    __device__ void store() const
    {
#pragma unroll
        for (int turn = 0; turn < REORDER_LOADS; turn++) {
            const spot at = locate<in_rows>(turn);
            if (!at.is_full()) {
#pragma unroll 1
                for (int i = at.begin > 0 ? at.begin : 0; i < at.end && i < width; i++)
                    reorder_write((single *)at.global + i, in_image<single>(at, i), job.factors);
            } else if (in_rows) {
                reorder_write(at.global, in_image<chunk>(at, 0), job.factors);
            } else {
                chunk gathered;
#pragma unroll
                for (int i = 0; i < width; i++)
                    gathered.put(i, in_image<typename chunk::element>(at, i));
                reorder_write(at.global, gathered, job.factors);
            }
        }
    }
};

template <int size>
SHOAL_FUNCTION void reorder_tiles(const shoal_buffers &buffers, const reorder_jobs &arguments)
{
    extern __shared__ reorder_chunk<4, 4> reorder_image[];
    const bool second = REORDER_JOBS > 1 && blockIdx.x >= arguments.jobs[0].blocks;
    const reorder_tile<size> tile(arguments.jobs[second], blockIdx.x - (second ? arguments.jobs[0].blocks : 0),
                                  second ? buffers.tensors[2] : buffers.tensors[0],
                                  second ? buffers.tensors[3] : buffers.tensors[1], (char *)reorder_image);
    if (tile.job.imaged == 0)
        tile.template load<true>();
    else
        tile.template load<false>();
    __syncthreads();
    if (tile.job.imaged == 0)
        tile.template store<false>();
    else
        tile.template store<true>();
}

#define REORDER_TILES(size)                                                                                            \
    extern "C" __global__ void __launch_bounds__(REORDER_MAX_THREADS)                                                  \
        reorder_tiles_##size(const shoal_buffers buffers, const reorder_jobs arguments)                                \
    {                                                                                                                  \
        if constexpr ((REORDER_SIZES & size) != 0)                                                                     \
            reorder_tiles<size>(buffers, arguments);                                                                   \
    }
REORDER_EACH_SIZE(REORDER_TILES)
