#include "tests/plugin/product.h"

#include <inttypes.h>

static const char source[] =
    "struct product { long long count; };\n"
    "#define TERM (((float *)buffers.tensors[0])[i] * (double)((float *)buffers.tensors[1])[i])\n"
    "SHOAL_KERNEL(solve, struct product) {\n"
    "    SHOAL_EACH(i, arguments.count) ((float *)buffers.tensors[2])[i] = (float)TERM;\n"
    "}\n"
    "SHOAL_KERNEL(reference, struct product) {\n"
    "    SHOAL_EACH(i, arguments.count) {\n"
    "        ((double *)buffers.tensors[2])[i] = TERM;\n"
    "        ((float *)buffers.workspace)[i] = (float)(TERM < 0 ? -TERM : TERM);\n"
    "    }\n"
    "}\n";

static bool read_key(const char *key, void *problem, struct shoal_error *error)
{
    char *end = NULL;
    *(int64_t *)problem = strtoll(key, &end, 10);
    return (*(int64_t *)problem > 0 && *end == '\0') || shoal_fail(error, "a product's key is its length");
}

static void write_key(const void *problem, char *key, size_t size)
{
    snprintf(key, size, "%" PRId64, *(const int64_t *)problem);
}

static void dimensions(const void *problem, int64_t *values)
{
    values[0] = *(const int64_t *)problem;
}

static double cost(const void *problem)
{
    return (double)*(const int64_t *)problem;
}

static bool resize(void *problem, const char *dimension, int64_t value, struct shoal_error *error)
{
    *(int64_t *)problem = value;
    return strcmp(dimension, "length") == 0 || shoal_fail(error, "a product has only a length");
}

static const struct shoal_description description = {
    "product", (const char *const[]){"length", NULL}, read_key, write_key, dimensions, cost, resize,
};

const struct shoal_descriptions shoal_descriptions = {SHOAL_PLUGIN_ABI,
                                                      (const struct shoal_description *const[]){&description, NULL}};

static bool signature(const void *problem, struct shoal_signature *signature, struct shoal_error *error)
{
    (void)error;
    int64_t length = *(const int64_t *)problem;
    *signature = (struct shoal_signature){.tensors = {{SHOAL_FP32, length}, {SHOAL_FP32, length}, {SHOAL_FP32, length}},
                                          .tensor_count = 3,
                                          .output = 2,
                                          .terms = 1};
    return true;
}

static void launch(const char *kernel, const void *problem, struct shoal_plan *plan)
{
    plan->source = source;
    shoal_plan_launch(plan, shoal_launch_each(kernel, *(const int64_t *)problem), problem, sizeof(int64_t));
}

static void reference(const void *problem, const struct shoal_target *target, struct shoal_plan *plan)
{
    (void)target;
    launch("reference", problem, plan);
}

const struct shoal_operator product_operator = {
    .description = &description, .signature = signature, .reference = reference};

static void plan(const void *problem, const struct shoal_target *target, const struct shoal_config *config,
                 struct shoal_plan *plan)
{
    (void)target;
    (void)config;
    launch("solve", problem, plan);
}

const struct shoal_solver product_solver = {.name = "product", .operator_name = "product", .plan = plan};
