#include "kernels/conv/passes.h"

#include "kernels/conv/passes_arguments.h"
#include "kernels/conv/view.h"

enum {
    RUN = 4,
    MOST_WAYS = 32,
    THREADS_PER_COMPUTE_UNIT = 512,
};

struct partial_sums passes_reserve(struct shoal_plan *plan, int64_t elements, int splits)
{
    struct partial_sums sums = {.elements = elements, .pitch = round_up(elements, RUN), .splits = splits};
    if (splits > 1)
        sums.place = shoal_plan_reserve(plan, (size_t)(sums.pitch * splits) * sizeof(float));
    return sums;
}

void passes_add_splits(struct shoal_plan *plan, const struct shoal_target *target, const struct partial_sums *sums,
                       struct shoal_place output)
{
    if (sums->splits == 1)
        return;
    struct pass_arguments arguments = {sums->elements, sums->pitch, sums->splits, 1};
    int64_t runs = sums->pitch / RUN;
    while (arguments.ways < MOST_WAYS && arguments.ways * 4 <= sums->splits &&
           runs * arguments.ways < (int64_t)target->compute_units * THREADS_PER_COMPUTE_UNIT)
        arguments.ways *= 2;
    struct shoal_launch launch = {.kernel = "pass_add_splits",
                                  .grid = {(unsigned)divide_up(runs * arguments.ways, PASS_THREADS), 1, 1},
                                  .block = PASS_THREADS,
                                  .places = {output, sums->place}};
    shoal_plan_launch(plan, launch, &arguments, sizeof arguments);
}

void passes_clear(struct shoal_plan *plan, int64_t elements, struct shoal_place output)
{
    struct pass_arguments arguments = {.elements = elements};
    struct shoal_launch launch = shoal_launch_each("pass_clear", elements / RUN);
    launch.places[0] = output;
    shoal_plan_launch(plan, launch, &arguments, sizeof arguments);
}
