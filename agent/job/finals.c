#include "agent/job/finals.h"

enum {
    FINALISTS_PER_SOLVER = 3, /* beside its default */
    ROUNDS = 3,
    SAMPLES = 3,
};

static int compare_times(const void *left, const void *right)
{
    const struct candidate *a = *(const struct candidate *const *)left;
    const struct candidate *b = *(const struct candidate *const *)right;
    return (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
}

static GPtrArray *choose(const struct tuning *tuning)
{
    g_autoptr(GPtrArray) by_time = g_ptr_array_new();
    g_autofree int *chosen = g_new0(int, tuning->solvers->len);
    GPtrArray *finalists = g_ptr_array_new();
    g_ptr_array_extend(by_time, tuning->candidates, NULL, NULL);
    g_ptr_array_sort(by_time, compare_times);
    for (guint i = 0; i < by_time->len; i++) {
        struct candidate *candidate = by_time->pdata[i];
        if (candidate->outcome == OUTCOME_OK &&
            (candidate->is_default || chosen[candidate->solver]++ < FINALISTS_PER_SOLVER))
            g_ptr_array_add(finalists, candidate);
    }
    return finalists;
}

/* False when a finalist fails, or the job cannot go on. */
static bool compare(struct tuning *tuning, GPtrArray *finalists)
{

    g_autofree double *times = g_new(double, (gsize)finalists->len *ROUNDS);
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < finalists->len; i++) {
            struct candidate *finalist = finalists->pdata[i];
            const struct effort effort = {.passed_before = !finalist->inherited, .samples = SAMPLES};
            struct measurement measurement;
            if (!tuning_measure(tuning, finalist, &effort, &measurement))
                return false;
            if (measurement.outcome != OUTCOME_OK) {
                tuning_record(tuning, finalist, &measurement);
                return false;
            }
            finalist->inherited = false;
            finalist->error = MAX(finalist->error, measurement.error);
            times[i * ROUNDS + round] = measurement.time_ms;
        }
    }
    for (size_t i = 0; i < finalists->len; i++)
        ((struct candidate *)finalists->pdata[i])->final_ms = median(&times[i * ROUNDS], ROUNDS);
    return true;
}

void finals_run(struct tuning *tuning)
{
    for (bool compared = false; !compared && tuning_goes_on(tuning);) {
        g_autoptr(GPtrArray) finalists = choose(tuning);
        for (guint i = 0; i < finalists->len; i++)
            tuning_compile(tuning, finalists->pdata[i]);
        compared = compare(tuning, finalists);
    }
}

const struct candidate *finals_winner(const struct tuning *tuning, int solver)
{
    const struct candidate *winner = NULL;
    for (guint i = 0; i < tuning->candidates->len; i++) {
        const struct candidate *candidate = tuning->candidates->pdata[i];
        if (candidate->solver == solver && candidate->final_ms > 0 &&
            (!winner || candidate->final_ms < winner->final_ms))
            winner = candidate;
    }
    return winner;
}
