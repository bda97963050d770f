/* An operator for tests of what libshoal chooses, with keys such as fickle:30. It is planned, and never run. Its
 * solver's guess changes at 10, and from 20 on it does not compile. It needs 100 bytes for each step and item. */
#include "shoal_plugin.h"

static long long items(const void *problem)
{
    return *(const long long *)problem;
}

static bool read_key(const char *key, void *problem, struct shoal_error *error)
{
    return shoal_read_sizes(key, "ITEMS", problem, error);
}

static void write_key(const void *problem, char *key, size_t size)
{
    snprintf(key, size, "%lld", items(problem));
}

static void dimensions(const void *problem, int64_t *values)
{
    values[0] = items(problem);
}

static double cost(const void *problem)
{
    return (double)items(problem);
}

static bool resize(void *problem, const char *dimension SHOAL_UNUSED, int64_t value,
                   struct shoal_error *error SHOAL_UNUSED)
{
    *(long long *)problem = value;
    return true;
}

static bool signature(const void *problem, struct shoal_signature *signature, struct shoal_error *error SHOAL_UNUSED)
{
    *signature = (struct shoal_signature){{{SHOAL_FP32, items(problem)}}, 1, .terms = 1};
    return true;
}

static void reference(const void *problem, const struct shoal_target *target SHOAL_UNUSED, struct shoal_plan *plan)
{
    plan->source = "SHOAL_KERNEL(nothing, int) {}\n";
    shoal_plan_launch(plan, shoal_launch_each("nothing", 1), problem, sizeof(int));
}

static void guess(const void *problem, const struct shoal_target *target SHOAL_UNUSED, struct shoal_config *config)
{
    *config = (struct shoal_config){{items(problem) < 10 ? 1 : 2, items(problem) >= 20}};
}

static void solve(const void *problem, const struct shoal_target *target, const struct shoal_config *config,
                  struct shoal_plan *plan)
{
    reference(problem, target, plan);
    plan->workspace = 100 * (size_t)config->values[0] * (size_t)items(problem);
    if (config->values[1])
        plan->source = "not a program";
}

static const char *const names[] = {"items", NULL};
static const struct shoal_description description = {"fickle", names, read_key, write_key, dimensions, cost, resize};
static const struct shoal_operator operation = {&description, signature, .reference = reference};
static const struct shoal_parameter parameters[] = {{"step", SHOAL_VALUES(1, 2, 4)}, {"broken", SHOAL_VALUES(0, 1)}};
static const struct shoal_solver solver = {"fickle", "fickle", "1", parameters, 2, .guess = guess, .plan = solve};
SHOAL_PLUGIN_OF(description, operation, &solver);
