/* NonZero, with keys such as nonzero:8x512x512-FP32. Its tensors are x; the places, as a row of INT32 for each element
 * that is not zero; and the number of those rows. */
#include "nonzero.kernel.c" // NOLINT(bugprone-suspicious-include)
#include "shoal_plugin.h"

SHOAL_EMBED(source, "nonzero.kernel.c");

static const char *const names[] = {"length_0", "length_1", "length_2", "length_3", "length_4", NULL};
static const char *const types[] = {[SHOAL_FP32] = "FP32",
                                    [SHOAL_FP16] = "FP16",
                                    [SHOAL_BF16] = "BF16",
                                    [SHOAL_INT8] = "INT8",
                                    [SHOAL_INT32] = "INT32"};

static double cost(const void *problem)
{
    const struct nonzero *p = problem;
    double elements = 1;
    for (int i = 0; i < p->rank; i++)
        elements *= (double)p->lengths[i];
    return elements;
}

static bool check_size(const struct nonzero *problem, struct shoal_error *error)
{
    return cost(problem) <= INT32_MAX || shoal_fail(error, "nonzero takes fewer than 2^31 elements");
}

static bool read_key(const char *key, void *problem, struct shoal_error *error)
{
    static const char *const forms[] = {"A", "AxB", "AxBxC", "AxBxCxD", "AxBxCxDxE"};
    struct nonzero *p = problem;
    char lengths[SHOAL_KEY_SIZE];
    size_t end = strcspn(key, "-");
    snprintf(lengths, sizeof lengths, "%.*s", (int)end, key);
    p->rank = 1;
    for (size_t i = 0; i < end && p->rank < NONZERO_MOST_RANK; i++)
        p->rank += key[i] == 'x';
    for (int type = SHOAL_FP32; key[end] && type <= SHOAL_INT32; type++)
        p->type = strcmp(key + end + 1, types[type]) == 0 ? type : p->type;
    return (p->type || shoal_fail(error, "a key of nonzero ends in -FP32, -FP16, -BF16, -INT8 or -INT32")) &&
           shoal_read_sizes(lengths, forms[p->rank - 1], p->lengths, error) && check_size(p, error);
}

static void write_key(const void *problem, char *key, size_t size)
{
    const struct nonzero *p = problem;
    size_t used = 0;
    for (int i = 0; i < p->rank; i++)
        used += (size_t)snprintf(key + used, size - used, "%lld%c", p->lengths[i], i + 1 < p->rank ? 'x' : '-');
    snprintf(key + used, size - used, "%s", types[p->type]);
}

static void dimensions(const void *problem, int64_t *values)
{
    for (int i = 0; i < NONZERO_MOST_RANK; i++)
        values[i] = ((const struct nonzero *)problem)->lengths[i];
}

static bool resize(void *problem, const char *dimension, int64_t value, struct shoal_error *error)
{
    struct nonzero *p = problem;
    for (int i = 0; i < p->rank; i++) {
        if (strcmp(dimension, names[i]) == 0) {
            p->lengths[i] = value;
            return check_size(p, error);
        }
    }
    return shoal_fail(error, "a tensor of rank %d has no %s", p->rank, dimension);
}

/* The bound: every element may have a row. */
static bool signature(const void *problem, struct shoal_signature *signature, struct shoal_error *error SHOAL_UNUSED)
{
    const struct nonzero *p = problem;
    int64_t elements = (int64_t)cost(p);
    *signature = (struct shoal_signature){
        .tensors = {{(enum shoal_type)p->type, elements}, {SHOAL_INT32, elements * p->rank}, {SHOAL_INT32, 1}},
        .tensor_count = 3,
        .output = NONZERO_PLACES,
        .terms = 1,
        .row_elements = p->rank,
        .size = NONZERO_SIZE};
    return true;
}

static struct nonzero_arguments begin(const struct nonzero *problem, struct shoal_plan *plan)
{
    plan->source = source;
    shoal_plan_define(plan, "TYPE", problem->type);
    shoal_plan_define(plan, "RANK", problem->rank);
    return (struct nonzero_arguments){*problem, .elements = (long long)cost(problem)};
}

static void reference(const void *problem, const struct shoal_target *target SHOAL_UNUSED, struct shoal_plan *plan)
{
    struct nonzero_arguments arguments = begin(problem, plan);
    shoal_plan_launch(plan, shoal_launch_each("reference", 1), &arguments, sizeof arguments);
}

static void inputs(const void *problem, int set, unsigned seed, struct shoal_plan *plan)
{
    struct nonzero_arguments arguments = {.elements = (long long)cost(problem), .set = set, .seed = seed};
    shoal_plan_launch(plan, shoal_launch_each("inputs", arguments.elements), &arguments, sizeof arguments);
}

/* Both are arguments, so one code object serves every config. */
static const struct shoal_parameter parameters[] = {
    {"chunk", SHOAL_VALUES(4, 8, 16, 64, 256, 1024, 8192)},
    {"fan", SHOAL_VALUES(4, 16, 64)},
};

static void guess(const void *problem SHOAL_UNUSED, const struct shoal_target *target, struct shoal_config *config)
{
    *config = (struct shoal_config){{target->kind == SHOAL_CPU ? 1024 : 8, 16}};
}

static void solve(const void *problem, const struct shoal_target *target SHOAL_UNUSED,
                  const struct shoal_config *config, struct shoal_plan *plan)
{
    struct nonzero_arguments arguments = begin(problem, plan);
    arguments.chunk = config->values[0];
    arguments.fan = config->values[1];
    long long chunks = arguments.nodes = (arguments.elements + arguments.chunk - 1) / arguments.chunk;
    shoal_plan_launch(plan, shoal_launch_each("count", chunks), &arguments, sizeof arguments);
    while (arguments.nodes > 1) {
        long long parents = (arguments.nodes + arguments.fan - 1) / arguments.fan;
        shoal_plan_launch(plan, shoal_launch_each("add", parents), &arguments, sizeof arguments);
        arguments.first += arguments.nodes;
        arguments.nodes = parents;
    }
    arguments.nodes = chunks;
    shoal_plan_launch(plan, shoal_launch_each("place", chunks), &arguments, sizeof arguments);
    plan->workspace = (size_t)(arguments.first + 1) * sizeof(int);
}

static const struct shoal_description description = {"nonzero", names, read_key, write_key, dimensions, cost, resize};
static const struct shoal_operator operation = {&description, signature, reference, inputs, 4};
static const struct shoal_solver solver = {"nonzero_tree", "nonzero",    NULL, parameters, 2,
                                           .guess = guess, .plan = solve};
SHOAL_PLUGIN_OF(description, operation, &solver);
