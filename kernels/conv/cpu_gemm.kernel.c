/* A view as a blocked matrix product: sums[row, lane] = rows[row, depth] * patches[depth, lane].
 *
 * A row is one of the view's columns. Lanes are pixels and the depth is the patch; when solving for the filter it is
 * the other way round. Blocks are packed as fp32, or int8 as 32-bit integers, so one inner loop serves every layout and
 * type, and the output is rounded once.
 *
 * Definitions: ELEMENT_TYPE, VECTOR_BYTES, TILE_ROWS, TILE_VECTORS, UNROLL. */
#include "kernels/conv/cpu_gemm_arguments.h"

#if ELEMENT_TYPE == SHOAL_TYPE_INT8
typedef unsigned number; /* whose sums wrap, where those of int would be undefined */
#define LOAD(tensor, index) ((number)((const signed char *)(tensor))[index])
#define STORE(tensor, index, value) (((number *)(tensor))[index] = (value))
#else
typedef float number;
#define LOAD(tensor, index) shoal_load(ELEMENT_TYPE, tensor, index)
#define STORE(tensor, index, value) shoal_store(ELEMENT_TYPE, tensor, index, value)
#endif

typedef number vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

enum {
    VECTOR_LANES = VECTOR_BYTES / 4,
    TILE_LANES = TILE_VECTORS * VECTOR_LANES,
    UNROLL_COUNT = UNROLL, /* GCC expands no macro in its pragma */
};

struct range {
    long long first;
    int count;
};

struct work {
    const struct cpu_gemm_arguments *arguments;
    const void *source;
    const void *input; /* the tensor that the rows come from */
    void *output;
    long long source_start, input_start, output_start; /* of the group */
    long long input_step, output_step;                 /* from one row to the next */
    number *patches, *rows, *sums;
    struct cpu_gemm_site *pixel_sites, *patch_sites;
};

static int smaller(long long a, int b)
{
    return a < b ? (int)a : b;
}

static int round_up(int value, int multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* Adds one to a number in mixed radix, whose lowest digit is the last. */
SHOAL_FUNCTION void increment(int digits[4], const int radix[4])
{
    for (int i = 3; i >= 0 && ++digits[i] == radix[i]; i--)
        digits[i] = 0;
}

SHOAL_FUNCTION void split(long long value, const int radix[4], int digits[4])
{
    for (int i = 3; i >= 0; i--) {
        digits[i] = (int)(value % radix[i]);
        value /= radix[i];
    }
}

static void locate_pixels(const struct conv_view *view, struct range pixels, struct cpu_gemm_site *sites)
{
    const int radix[4] = {view->batch, view->size[0], view->size[1], view->size[2]};
    int digits[4];
    split(pixels.first, radix, digits);
    for (int i = 0; i < pixels.count; i++, increment(digits, radix)) {
        struct cpu_gemm_site site = {digits[0] * view->source.outer, digits[0] * view->result.outer, {0}, 0};
        for (int axis = 0; axis < 3; axis++) {
            site.at[axis] = digits[axis + 1] * view->stride[axis] + view->origin[axis];
            site.source += site.at[axis] * view->source.axis[axis];
            site.other += digits[axis + 1] * view->result.axis[axis];
        }
        site.run = smaller(radix[3] - digits[3], pixels.count - i);
        sites[i] = site;
    }
}

/* The patch is taken in the order in which the filter lies in memory, as far as that goes. */
static void locate_patch(const struct conv_view *view, struct range patch, struct cpu_gemm_site *sites)
{
    const int taps = view->filter.channel < view->filter.axis[2] ? 0 : 1;
    const int channel = taps == 0 ? 3 : 0;
    int radix[4], digits[4];
    radix[channel] = view->channels;
    for (int axis = 0; axis < 3; axis++)
        radix[taps + axis] = view->taps[axis];
    split(patch.first, radix, digits);
    for (int i = 0; i < patch.count; i++, increment(digits, radix)) {
        struct cpu_gemm_site site = {
            digits[channel] * view->source.channel, digits[channel] * view->filter.channel, {0}, 0};
        for (int axis = 0; axis < 3; axis++) {
            site.at[axis] = digits[taps + axis] * view->dilation[axis];
            site.source += site.at[axis] * view->source.axis[axis];
            site.other += digits[taps + axis] * view->filter.axis[axis];
        }
        sites[i] = site;
    }
}

/* Copies what one run of pixels reads at one patch element. */
SHOAL_FUNCTION void pack_run(const struct work *work, const struct cpu_gemm_site *pixel,
                             const struct cpu_gemm_site *patch, number *restrict out, long long out_step)
{
    const struct conv_view *view = &work->arguments->view;
    const int stride = view->stride[2];
    const int x = pixel->at[2] + patch->at[2];
    int first = 0;
    int end = 0;
    if ((unsigned)(pixel->at[0] + patch->at[0]) < (unsigned)view->source_size[0] &&
        (unsigned)(pixel->at[1] + patch->at[1]) < (unsigned)view->source_size[1]) {
        end = pixel->run;
        while (first < end && x + first * stride < 0)
            out[first++ * out_step] = 0;
        while (end > first && x + (end - 1) * stride >= view->source_size[2])
            end--;
    }
    const long long at = work->source_start + pixel->source + patch->source;
    const long long step = stride * view->source.axis[2];
    if (step == 1 && out_step == 1)
        for (int i = first; i < end; i++)
            out[i] = LOAD(work->source, at + i);
    else
        for (int i = first; i < end; i++)
            out[i * out_step] = LOAD(work->source, at + i * step);
    for (int i = end; i < pixel->run; i++)
        out[i * out_step] = 0;
}

static void pack_patches(const struct work *work, int lanes, int depth)
{
    const long long pitch = work->arguments->lane_pitch;
    const int weights = work->arguments->weights;
    const int pixels = weights ? depth : lanes;
    const int patch = weights ? lanes : depth;
    const long long pixel_step = weights ? pitch : 1;
    const long long patch_step = weights ? 1 : pitch;
    for (int j = 0; j < patch; j++)
        for (int i = 0; i < pixels; i += work->pixel_sites[i].run)
            pack_run(work, &work->pixel_sites[i], &work->patch_sites[j],
                     work->patches + i * pixel_step + j * patch_step, pixel_step);
    for (int k = 0; k < depth; k++)
        for (int lane = lanes; lane % TILE_LANES != 0; lane++)
            work->patches[k * pitch + lane] = 0;
}

static void pack_rows(const struct work *work, struct range rows, const struct cpu_gemm_site *sites, int depth)
{
    int contiguous = 1;
    for (int k = 1; k < depth; k++)
        contiguous &= sites[k].other == sites[0].other + k;
    for (int row = 0; row < round_up(rows.count, TILE_ROWS); row++) {
        number *restrict out = work->rows + (long long)row * depth;
        const long long at = work->input_start + (rows.first + row) * work->input_step;
        if (row >= rows.count)
            __builtin_memset(out, 0, sizeof *out * (unsigned)depth);
        else if (contiguous)
            for (int k = 0; k < depth; k++)
                out[k] = LOAD(work->input, at + sites[0].other + k);
        else
            for (int k = 0; k < depth; k++)
                out[k] = LOAD(work->input, at + sites[k].other);
    }
}

/* The sums of one tile stay in registers for the whole depth. */
__attribute__((noinline)) static void multiply_tile(const number *rows, const number *patches, number *sums,
                                                    long long depth, long long pitch)
{
    vector tile[TILE_ROWS][TILE_VECTORS] = {{{0}}};
#pragma GCC unroll UNROLL_COUNT
    for (long long k = 0; k < depth; k++) {
        const vector *lanes = (const vector *)(patches + k * pitch);
#pragma GCC unroll 16
        for (int row = 0; row < TILE_ROWS; row++)
#pragma GCC unroll 4
            for (int i = 0; i < TILE_VECTORS; i++)
                tile[row][i] += rows[row * depth + k] * lanes[i];
    }
#pragma GCC unroll 16
    for (int row = 0; row < TILE_ROWS; row++)
#pragma GCC unroll 4
        for (int i = 0; i < TILE_VECTORS; i++)
            ((vector *)(sums + row * pitch))[i] += tile[row][i];
}

static void multiply_block(const struct work *work, int lanes, const struct cpu_gemm_site *depth_sites, int depth)
{
    const struct cpu_gemm_arguments *arguments = work->arguments;
    const long long pitch = arguments->lane_pitch;
    for (int first = 0; first < arguments->view.columns; first += arguments->block_rows) {
        struct range rows = {first, smaller(arguments->view.columns - first, arguments->block_rows)};
        pack_rows(work, rows, depth_sites, depth);
        for (int lane = 0; lane < lanes; lane += TILE_LANES)
            for (int row = 0; row < rows.count; row += TILE_ROWS)
                multiply_tile(work->rows + (long long)row * depth, work->patches + lane,
                              work->sums + (first + row) * pitch + lane, depth, pitch);
    }
}

static void store_sums(const struct work *work, const struct cpu_gemm_site *sites, int lanes)
{
    for (long long row = 0; row < work->arguments->view.columns; row++) {
        const number *sums = work->sums + row * work->arguments->lane_pitch;
        const long long at = work->output_start + row * work->output_step;
        for (int lane = 0; lane < lanes; lane++)
            STORE(work->output, at + sites[lane].other, sums[lane]);
    }
}

static void solve_group(const struct work *work)
{
    const struct cpu_gemm_arguments *arguments = work->arguments;
    const struct conv_view *view = &arguments->view;
    const int weights = arguments->weights;
    const long long pixels = (long long)view->batch * view->size[0] * view->size[1] * view->size[2];
    const long long patch = (long long)view->channels * view->taps[0] * view->taps[1] * view->taps[2];
    const long long all_lanes = weights ? patch : pixels;
    const long long all_depth = weights ? pixels : patch;
    struct cpu_gemm_site *lane_sites = weights ? work->patch_sites : work->pixel_sites;
    struct cpu_gemm_site *depth_sites = weights ? work->pixel_sites : work->patch_sites;
    const long long sum_count = (long long)round_up(view->columns, TILE_ROWS) * arguments->lane_pitch;

    for (long long lane = 0; lane < all_lanes; lane += arguments->block_lanes) {
        struct range lanes = {lane, smaller(all_lanes - lane, arguments->block_lanes)};
        (weights ? locate_patch : locate_pixels)(view, lanes, lane_sites);
        __builtin_memset(work->sums, 0, sizeof *work->sums * (unsigned long long)sum_count);
        for (long long k = 0; k < all_depth; k += arguments->block_depth) {
            struct range depth = {k, smaller(all_depth - k, arguments->block_depth)};
            (weights ? locate_pixels : locate_patch)(view, depth, depth_sites);
            pack_patches(work, lanes.count, depth.count);
            multiply_block(work, lanes.count, depth_sites, depth.count);
        }
        store_sums(work, lane_sites, lanes.count);
    }
}

SHOAL_KERNEL(cpu_gemm, struct cpu_gemm_arguments)
{
    const struct conv_view *view = &arguments.view;
    const int weights = arguments.weights;
    const struct conv_strides *input = weights ? &view->result : &view->filter;
    const struct conv_strides *output = weights ? &view->filter : &view->result;
    char *workspace = buffers.workspace;
    for (int group = 0; group < view->groups; group++) {
        const struct work work = {
            .arguments = &arguments,
            .source = buffers.tensors[view->source_tensor],
            .input = buffers.tensors[weights ? view->result_tensor : 1],
            .output = buffers.tensors[weights ? 1 : view->result_tensor],
            .source_start = view->source.start + group * view->source.group,
            .input_start = input->start + group * input->group,
            .output_start = output->start + group * output->group,
            .input_step = weights ? input->channel : input->outer,
            .output_step = weights ? output->outer : output->channel,
            .patches = (number *)(workspace + arguments.patches),
            .rows = (number *)(workspace + arguments.rows),
            .sums = (number *)(workspace + arguments.sums),
            .pixel_sites = (struct cpu_gemm_site *)(workspace + arguments.pixel_sites),
            .patch_sites = (struct cpu_gemm_site *)(workspace + arguments.patch_sites),
        };
        solve_group(&work);
    }
}
