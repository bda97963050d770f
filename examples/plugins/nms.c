/* NonMaxSuppression, with keys of the form nms:IMAGESxCLASSESxBOXES-MOST, where MOST limits each class of an image. Its
 * tensors are the boxes [image][box][4]; the scores [image][class][box]; the most overlap and the score to pass; the
 * selection, as INT32 rows of image, class and box; and the number of those rows. */
#include "nms.kernel.c" // NOLINT(bugprone-suspicious-include)
#include "shoal_plugin.h"

SHOAL_EMBED(source, "nms.kernel.c");

static const char *const names[] = {"images", "classes", "boxes", "most", NULL};

static double cost(const void *problem)
{
    const struct nms *p = problem;
    return (double)p->images * (double)p->classes * (double)p->boxes * (double)p->boxes;
}

static bool check_size(const struct nms *problem, struct shoal_error *error)
{
    return (cost(problem) / (double)problem->boxes <= INT32_MAX && problem->most <= INT32_MAX) ||
           shoal_fail(error, "nms takes fewer than 2^31 scores");
}

static bool read_key(const char *key, void *problem, struct shoal_error *error)
{
    return shoal_read_sizes(key, "IMAGESxCLASSESxBOXES-MOST", problem, error) && check_size(problem, error);
}

static void write_key(const void *problem, char *key, size_t size)
{
    const struct nms *p = problem;
    snprintf(key, size, "%lldx%lldx%lld-%lld", p->images, p->classes, p->boxes, p->most);
}

static void dimensions(const void *problem, int64_t *values)
{
    memcpy(values, problem, sizeof(struct nms));
}

static bool resize(void *problem, const char *dimension, int64_t value, struct shoal_error *error)
{
    struct nms *p = problem;
    long long *const sizes[] = {&p->images, &p->classes, &p->boxes, &p->most};
    for (int i = 0; names[i]; i++)
        *sizes[i] = strcmp(dimension, names[i]) == 0 ? value : *sizes[i];
    return check_size(p, error);
}

static struct nms_arguments arguments_of(const struct nms *p)
{
    return (struct nms_arguments){*p, p->images * p->classes, .most = p->most < p->boxes ? p->most : p->boxes};
}

/* The bound: each class of each image may reach its limit. */
static bool signature(const void *problem, struct shoal_signature *signature, struct shoal_error *error SHOAL_UNUSED)
{
    const struct nms_arguments sizes = arguments_of(problem);
    *signature = (struct shoal_signature){.tensors = {{SHOAL_FP32, sizes.problem.images * sizes.problem.boxes * 4},
                                                      {SHOAL_FP32, sizes.groups * sizes.problem.boxes},
                                                      {SHOAL_FP32, 2},
                                                      {SHOAL_INT32, sizes.groups * sizes.most * 3},
                                                      {SHOAL_INT32, 1}},
                                          .tensor_count = 5,
                                          .output = NMS_SELECTED,
                                          .terms = 1,
                                          .row_elements = 3,
                                          .size = NMS_SIZE};
    return true;
}

static void launch(const char *kernel, long long items, const struct nms_arguments *arguments, struct shoal_plan *plan)
{
    shoal_plan_launch(plan, shoal_launch_each(kernel, items), arguments, sizeof *arguments);
}

static void reference(const void *problem, const struct shoal_target *target SHOAL_UNUSED, struct shoal_plan *plan)
{
    const struct nms_arguments arguments = arguments_of(problem);
    plan->source = source;
    shoal_plan_define(plan, "TILE", 1);
    launch("reference_select", arguments.groups, &arguments, plan);
    launch("reference_close_up", 1, &arguments, plan);
}

static void inputs(const void *problem, int set, unsigned seed, struct shoal_plan *plan)
{
    struct nms_arguments arguments = arguments_of(problem);
    arguments.set = set;
    arguments.seed = seed;
    launch("inputs", arguments.groups * arguments.problem.boxes, &arguments, plan);
}

enum {
    TILE,   /* boxes that one item ranks */
    MASKED, /* all overlaps are found first, in parallel */
    PARAMETER_COUNT,
};

static const struct shoal_parameter parameters[] = {{"tile", SHOAL_VALUES(1, 4, 16)}, {"masked", SHOAL_VALUES(0, 1)}};

/* A mask has a bit for each pair of boxes, and may take 1 GiB. */
static bool valid(const void *problem, const struct shoal_target *target SHOAL_UNUSED,
                  const struct shoal_config *config)
{
    return !config->values[MASKED] || cost(problem) / 8 <= 1 << 30;
}

static void guess(const void *problem SHOAL_UNUSED, const struct shoal_target *target, struct shoal_config *config)
{
    *config =
        (struct shoal_config){{[TILE] = target->kind == SHOAL_CPU ? 16 : 1, [MASKED] = target->kind != SHOAL_CPU}};
}

static long long reserve(struct shoal_plan *plan, long long words)
{
    return (long long)(shoal_plan_reserve(plan, (size_t)words * sizeof(int)).offset / sizeof(int));
}

static void solve(const void *problem, const struct shoal_target *target SHOAL_UNUSED,
                  const struct shoal_config *config, struct shoal_plan *plan)
{
    struct nms_arguments arguments = arguments_of(problem);
    long long boxes = arguments.problem.boxes;
    int tile = config->values[TILE];
    arguments.words = config->values[MASKED] ? (boxes + 31) / 32 : 0;
    arguments.passing = reserve(plan, arguments.groups);
    arguments.order = reserve(plan, arguments.groups * boxes);
    arguments.counts = reserve(plan, arguments.groups);
    arguments.kept = reserve(plan, arguments.groups * arguments.most);
    arguments.gone = reserve(plan, arguments.groups * arguments.words);
    arguments.masks = reserve(plan, arguments.groups * boxes * arguments.words);
    plan->source = source;
    shoal_plan_define(plan, "TILE", tile);
    launch("rank", arguments.groups * ((boxes + tile - 1) / tile), &arguments, plan);
    if (arguments.words > 0)
        launch("mask", arguments.groups * boxes * arguments.words, &arguments, plan);
    launch("sweep", arguments.groups, &arguments, plan);
    launch("gather", arguments.groups, &arguments, plan);
}

static const struct shoal_description description = {"nms", names, read_key, write_key, dimensions, cost, resize};
static const struct shoal_operator operation = {&description, signature, reference, inputs, 4};
static const struct shoal_solver solver = {"nms_sweep",     "nms",          NULL,           parameters,
                                           PARAMETER_COUNT, .valid = valid, .guess = guess, .plan = solve};
SHOAL_PLUGIN_OF(description, operation, &solver);
