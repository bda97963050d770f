/* For solver authors. Shoal's own solvers and operators use this interface and no other.
 *
 * Solvers and operators are tables of pure functions: none blocks, keeps state or touches a device, and any may be
 * called again, from any thread or process. They describe work as a plan, which Shoal compiles and runs. */
#ifndef SHOAL_PLUGIN_H
#define SHOAL_PLUGIN_H

#include "shoal_description.h"
#include "shoal_target.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHOAL_MAX_PARAMETERS = 16,
    SHOAL_MAX_VALUES = 32,
    SHOAL_MAX_TENSORS = 7,
    SHOAL_WORKSPACE = SHOAL_MAX_TENSORS, /* as the number of a buffer */
    SHOAL_MAX_MAPS = 3,
    SHOAL_MAX_LIBRARIES = 4,
    SHOAL_MAX_INPUT_SETS = 8,
};

#define SHOAL_MAX_ALGORITHM_ERROR (1.0 / 32)
#define SHOAL_UNUSED __attribute__((unused))

/* Defines `const char name[]` as the text of a file, such as a kernel's source. The compiler's -I must lead to it. */
#define SHOAL_EMBED(name, path)                                                                                        \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");                            \
    extern __attribute__((visibility("hidden"))) const char name[] /* NOLINT(bugprone-macro-parentheses) */

/* Gives a kernel, in the place of one tensor, another buffer of the plan or a part of one. */
struct shoal_place {
    bool moved;
    int buffer;
    size_t offset; /* bytes, a multiple of 256 */
};

/* A tensor as the bulk copy engine of sm_90 sees it, with the innermost axis first. What lies outside reads as zero. */
struct shoal_tensor_map {
    int tensor; /* among those that the kernel receives */
    int element_bytes, rank, swizzle_bytes;
    unsigned long long sizes[5], strides[5]; /* strides count bytes, and the first is not read */
    unsigned box[5];
    /* Unless it is 0, a copy takes box[0] channels of this many pixels. They lie `steps` apart, from `lower` to `upper`
     * past the end of each spatial axis. */
    unsigned pixels;
    int lower[3], upper[3], steps[3];
};

/* A CPU kernel is called once, and has no use for the grid, the block or shared memory. */
struct shoal_launch {
    const char *kernel;
    unsigned grid[3], block, shared_bytes;
    long long arguments[64]; /* the kernel's own structure */
    struct shoal_place places[SHOAL_MAX_TENSORS];
    /* A kernel with maps has a third parameter: SHOAL_MAX_MAPS of CUDA's CUtensorMap. */
    struct shoal_tensor_map maps[SHOAL_MAX_MAPS];
    int map_count;
};

/* One source and the launches of its kernels, in order. A function that fills a plan receives it zeroed.
 *
 * The source is C for a CPU and HIP for a GPU, and is compiled after shoal_kernel.h and the definitions. Code is cached
 * by that text, so shapes belong in the launches' arguments, and only the config and coarse traits in definitions. */
struct shoal_plan {
    const char *source;
    const char *libraries[SHOAL_MAX_LIBRARIES]; /* more sources, compiled before it */
    char definitions[1024];
    struct shoal_launch *launches;
    int launch_count;
    size_t workspace; /* bytes, with undefined contents at each run */
    /* 0 for an algorithm that adds up the same products as the reference, in fp32 or better, and rounds once: it must
     * be exact on small integers. Any other, such as Winograd's, gives the error that it adds, as a share of an
     * element's typical size, up to SHOAL_MAX_ALGORITHM_ERROR. */
    double algorithm_error;
    bool nondeterministic; /* two runs on the same inputs may differ in their last bits */
    bool overflowed;       /* set by the helpers below, and reported by Shoal */
};

static inline void shoal_plan_define(struct shoal_plan *plan, const char *name, int value)
{
    size_t used = strlen(plan->definitions);
    size_t room = sizeof plan->definitions - used;
    if ((size_t)snprintf(plan->definitions + used, room, "#define %s %d\n", name, value) >= room)
        plan->overflowed = true;
}

static inline void shoal_plan_library(struct shoal_plan *plan, const char *source)
{
    int i = 0;
    while (i < SHOAL_MAX_LIBRARIES && plan->libraries[i] && plan->libraries[i] != source)
        i++;
    if (i < SHOAL_MAX_LIBRARIES)
        plan->libraries[i] = source;
    else
        plan->overflowed = true;
}

/* Adds a part to the workspace. */
static inline struct shoal_place shoal_plan_reserve(struct shoal_plan *plan, size_t bytes)
{
    struct shoal_place place = {true, SHOAL_WORKSPACE, (plan->workspace + 255) / 256 * 256};
    plan->workspace = place.offset + bytes;
    return place;
}

/* Adds a launch, with a copy of its arguments. */
static inline void shoal_plan_launch(struct shoal_plan *plan, struct shoal_launch launch, const void *arguments,
                                     size_t size)
{
    void *launches = NULL;
    if (size <= sizeof launch.arguments)
        launches = realloc(plan->launches, ((size_t)plan->launch_count + 1) * sizeof launch);
    if (!launches) {
        plan->overflowed = true;
        return;
    }
    memcpy(launch.arguments, arguments, size);
    plan->launches = (struct shoal_launch *)launches;
    plan->launches[plan->launch_count++] = launch;
}

/* The launch for a kernel that loops with SHOAL_EACH over `count` items. */
static inline struct shoal_launch shoal_launch_each(const char *kernel, long long count)
{
    long long blocks = count / 256 + 1;
    struct shoal_launch launch = {
        .kernel = kernel, .grid = {blocks < 16384 ? (unsigned)blocks : 16384, 1, 1}, .block = 256};
    return launch;
}

struct shoal_parameter {
    const char *name; /* letters, digits and '_' */
    int value_count;
    int values[SHOAL_MAX_VALUES];
};

/* For `{"tile", SHOAL_VALUES(32, 64, 128)}`. */
// clang-format off
#define SHOAL_VALUES(...) (int)(sizeof((int[]){__VA_ARGS__}) / sizeof(int)), {__VA_ARGS__}
// clang-format on

/* One value for each of a solver's parameters, in their order. */
struct shoal_config {
    int values[SHOAL_MAX_PARAMETERS];
};

/* `problem` is what the operator's description made of a key: for "conv", a struct shoal_conv. */
struct shoal_solver {
    const char *name; /* letters, digits, '_' and '-' */
    const char *operator_name;
    /* A hash of all that decides its behaviour. In a plug-in, NULL stands for the hash of the plug-in's file, and
     * a first '+' for that hash together with the rest. */
    const char *version;
    const struct shoal_parameter *parameters;
    int parameter_count;

    /* The other functions are called only where this is true. `reason` is shown to users. NULL: always. */
    bool (*applies)(const void *problem, const struct shoal_target *target, struct shoal_error *reason);
    /* Whether the config is in the space. NULL: all are. */
    bool (*valid)(const void *problem, const struct shoal_target *target, const struct shoal_config *config);
    /* The same for a looser space, searched only when the first is empty. NULL: there is none. */
    bool (*valid_spare)(const void *problem, const struct shoal_target *target, const struct shoal_config *config);
    /* The best guess without tuning. Where it is NULL or misses the space, the nearest config in the space serves. */
    void (*guess)(const void *problem, const struct shoal_target *target, struct shoal_config *config);
    void (*plan)(const void *problem, const struct shoal_target *target, const struct shoal_config *config,
                 struct shoal_plan *plan);
};

/* The buffers of a problem, in the order in which kernels receive them. */
struct shoal_signature {
    struct {
        enum shoal_type type; /* FP32, FP16, BF16, FP64, INT8 or INT32 */
        int64_t elements;
    } tensors[SHOAL_MAX_TENSORS];
    int tensor_count;
    int output;        /* the one that is written */
    int64_t terms;     /* in the longest sum that makes one element of it */
    bool reads_output; /* what it held before the run is an input too */

    /* Unless this is 0, the output's size depends on the data. Its `elements` are an upper bound, in rows of so many
     * elements. A run writes rows from the first on, and their number to the tensor `size`, which is one INT32. What
     * follows those rows is undefined. The operator must have `inputs`. */
    int64_t row_elements;
    int size;
};

/* The first of an operator's own sets of inputs. The other two are needed where the output's size depends on the data.
 */
enum {
    SHOAL_INPUTS_TYPICAL, /* these are timed */
    SHOAL_INPUTS_EMPTY,   /* they give no row */
    SHOAL_INPUTS_FULL,    /* they reach the bound */
};

struct shoal_operator {
    const struct shoal_description *description;
    /* Called only for a problem that some solver takes. Fails if the reference cannot compute it. */
    bool (*signature)(const void *problem, struct shoal_signature *signature, struct shoal_error *error);
    /* The reference's kernels find, in the place of the output, one double for each of its elements, and in the
     * workspace one float for each, all zero. They put the element's value in the first, and the sum of the absolute
     * values of its terms in the second. A negative second marks an element that a run must leave as it was. With
     * `reads_output`, what the output held before follows the last tensor. The tensor `size` is written as a solver
     * writes it. */
    void (*reference)(const void *problem, const struct shoal_target *target, struct shoal_plan *plan);
    /* Adds the launches that fill every input with one of `input_sets` sets, the same for the same seed. Their kernels
     * are in the reference's source, and have no workspace. NULL: Shoal draws random inputs. */
    void (*inputs)(const void *problem, int set, unsigned seed, struct shoal_plan *plan);
    int input_sets;
};

/* Every plug-in defines `shoal_plugin`. Each list ends with NULL, and may itself be NULL. */
struct shoal_plugin {
    int abi; /* SHOAL_PLUGIN_ABI */
    const struct shoal_solver *const *solvers;
    const struct shoal_operator *const *operators;
};
extern __attribute__((visibility("default"))) const struct shoal_plugin shoal_plugin;

/* Defines both tables of a plug-in that has one operator. Pointers to its solvers follow. */
#define SHOAL_PLUGIN_OF(description, operation, ...)                                                                   \
    const struct shoal_descriptions shoal_descriptions = {                                                             \
        SHOAL_PLUGIN_ABI, (const struct shoal_description *const[]){&(description), NULL}};                            \
    const struct shoal_plugin shoal_plugin = {SHOAL_PLUGIN_ABI,                                                        \
                                              (const struct shoal_solver *const[]){__VA_ARGS__, NULL},                 \
                                              (const struct shoal_operator *const[]){&(operation), NULL}}

/* The solvers and operators of libshoal itself. */
extern __attribute__((visibility("default"))) const struct shoal_plugin shoal_builtins;

#endif
