/* The tutorial's plug-in: an operator, with keys such as gemv:512x4096, and a solver for it. */
#include "gemv.kernel.c" // NOLINT(bugprone-suspicious-include)
#include "shoal_plugin.h"

SHOAL_EMBED(source, "gemv.kernel.c");

static bool read_key(const char *key, void *problem, struct shoal_error *error)
{
    return shoal_read_sizes(key, "ROWSxCOLUMNS", problem, error);
}

static void write_key(const void *problem, char *key, size_t size)
{
    snprintf(key, size, "%lldx%lld", ((const struct gemv *)problem)->rows, ((const struct gemv *)problem)->columns);
}

static void dimensions(const void *problem, int64_t *values)
{
    memcpy(values, problem, sizeof(struct gemv));
}

static double cost(const void *problem)
{
    return 2.0 * (double)(((const struct gemv *)problem)->rows * ((const struct gemv *)problem)->columns);
}

static bool signature(const void *problem, struct shoal_signature *signature, struct shoal_error *error SHOAL_UNUSED)
{
    const struct gemv *p = problem;
    *signature =
        (struct shoal_signature){{{SHOAL_FP32, p->rows * p->columns}, {SHOAL_FP32, p->columns}, {SHOAL_FP32, p->rows}},
                                 3,
                                 .output = 2,
                                 .terms = p->columns};
    return true;
}

static void launch(const char *kernel, const struct gemv *problem, int lanes, struct shoal_plan *plan)
{
    plan->source = source;
    shoal_plan_define(plan, "LANES", lanes);
    shoal_plan_launch(plan, shoal_launch_each(kernel, problem->rows), problem, sizeof *problem);
}

static void reference(const void *problem, const struct shoal_target *target SHOAL_UNUSED, struct shoal_plan *plan)
{
    launch("reference", problem, 1, plan);
}

static void solve(const void *problem, const struct shoal_target *target SHOAL_UNUSED,
                  const struct shoal_config *config, struct shoal_plan *plan)
{
    launch("gemv", problem, config->values[0], plan);
}

static const char *const names[] = {"rows", "columns", NULL};
static const struct shoal_description description = {"gemv", names, read_key, write_key, dimensions, .cost = cost};
static const struct shoal_operator operation = {&description, signature, .reference = reference};
static const struct shoal_parameter lanes = {"lanes", SHOAL_VALUES(1, 4, 8, 16, 32, 64)};
static const struct shoal_solver solver = {"gemv_lanes", "gemv", NULL, &lanes, 1, .plan = solve};
SHOAL_PLUGIN_OF(description, operation, &solver);
