/* A loop's scan output, bounded by its largest trip count, with a config for each way to get such an output wrong. With
 * a width of 13 the operator itself is at fault: its full inputs are not full. */
#include "shoal_plugin.h"
#include "tests/plugin/loop.kernel.c" // NOLINT(bugprone-suspicious-include)

SHOAL_EMBED(source, "tests/plugin/loop.kernel.c");

static bool read_key(const char *key, void *problem, struct shoal_error *error)
{
    return shoal_read_sizes(key, "TRIPSxWIDTH", problem, error);
}

static void write_key(const void *problem, char *key, size_t size)
{
    const struct loop *loop = problem;
    snprintf(key, size, "%lldx%lld", loop->most_trips, loop->width);
}

static double cost(const void *problem)
{
    const struct loop *loop = problem;
    return (double)(loop->most_trips * loop->width);
}

static void dimensions(const void *problem, int64_t *values)
{
    values[0] = (int64_t)cost(problem);
}

static bool signature(const void *problem, struct shoal_signature *signature, struct shoal_error *error SHOAL_UNUSED)
{
    const struct loop *loop = problem;
    int64_t bound = loop->most_trips * loop->width;
    *signature = (struct shoal_signature){
        .tensors = {{SHOAL_FP32, bound}, {SHOAL_INT32, 1}, {SHOAL_FP32, bound}, {SHOAL_INT32, 1}},
        .tensor_count = 4,
        .output = LOOP_SCAN,
        .terms = loop->most_trips,
        .row_elements = loop->width,
        .size = LOOP_SIZE};
    return true;
}

static void launch(const char *kernel, const struct loop *loop, struct shoal_plan *plan)
{
    plan->source = source;
    shoal_plan_launch(plan, shoal_launch_each(kernel, loop->width), loop, sizeof *loop);
}

static void reference(const void *problem, const struct shoal_target *target SHOAL_UNUSED, struct shoal_plan *plan)
{
    launch("reference", problem, plan);
}

static void inputs(const void *problem, int set, unsigned seed, struct shoal_plan *plan)
{
    struct loop loop = *(const struct loop *)problem;
    loop.set = loop.width == 13 && set == SHOAL_INPUTS_FULL ? SHOAL_INPUTS_TYPICAL : set;
    loop.seed = seed;
    launch("inputs", &loop, plan);
}

static void solve(const void *problem, const struct shoal_target *target SHOAL_UNUSED,
                  const struct shoal_config *config, struct shoal_plan *plan)
{
    struct loop loop = *(const struct loop *)problem;
    loop.fault = config->values[0];
    launch("solve", &loop, plan);
}

static const char *const names[] = {"elements", NULL};
static const struct shoal_description description = {"loop", names, read_key, write_key, dimensions, .cost = cost};
static const struct shoal_operator operation = {&description, signature, reference, inputs, 3};
static const struct shoal_parameter fault = {"fault", SHOAL_VALUES(0, 1, 2, 3, 4, 5, 6, 7, 8)};
static const struct shoal_solver solver = {"loop", "loop", NULL, &fault, 1, .plan = solve};
SHOAL_PLUGIN_OF(description, operation, &solver);
