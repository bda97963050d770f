#include "agent/measure/trial.h"

#include "agent/measure/statistics.h"
#include "core/error.h"

#include <math.h>

/* Times the best so far. */
static const double behind = 1.15;  /* it takes no more samples */
static const double hopeless = 1.5; /* it takes none */
static const double too_slow = 10;

static const double never_too_slow_ms = 1;
static const double launch_ms = 0.015; /* the most that a checked run takes for its being alone */
static const double precision = 0.01;

enum {
    SAMPLES_AT_ONCE = 2,
    MOST_SAMPLES = 8,
    MOST_SAMPLING_MS = 50, /* past which no more are begun */
};

struct trial {
    const struct stand *stand;
    const struct effort *effort;
    struct work work;
    struct guarded workspace;
    struct buffers buffers;
    double alone_ms; /* the fastest checked run */
    struct measurement *measurement;
    bool fit;
};

static bool fail(struct trial *trial, enum outcome outcome, bool fit)
{
    trial->measurement->outcome = outcome;
    trial->fit = fit;
    return false;
}

static bool ran(struct trial *trial, enum run_status status)
{
    return status == RUN_DONE ||
           (status == RUN_REFUSED ? fail(trial, OUTCOME_LAUNCH_ERROR, true) : fail(trial, OUTCOME_FAULT, false));
}

static bool arm(struct trial *trial, int set)
{
    return verifier_arm(trial->stand->verifier, set, &trial->workspace, &trial->buffers,
                        &trial->measurement->message) ||
           fail(trial, OUTCOME_FAULT, false);
}

static bool verify(struct trial *trial, int set)
{
    struct measurement *measurement = trial->measurement;
    double ms = 0;
    if (!arm(trial, set) ||
        !ran(trial, device_run_once(trial->stand->device, &trial->work, &ms, &measurement->message)))
        return false;
    trial->alone_ms = fmin(trial->alone_ms, ms);
    enum verdict verdict =
        verifier_check(trial->stand->verifier, set, &trial->workspace, trial->work.plan->algorithm_error,
                       &measurement->error, &measurement->message);
    return verdict == VERDICT_RIGHT ||
           fail(trial, verdict == VERDICT_FAULT ? OUTCOME_FAULT : OUTCOME_WRONG_OUTPUT, verdict == VERDICT_WRONG);
}

/* It catches a kernel that has stopped doing its work. */
static bool verify_again(struct trial *trial)
{
    return verify(trial, INPUTS_RANDOM) || fail_within(&trial->measurement->message, "after repeated runs");
}

static bool sample(struct trial *trial, double about_ms, int count, double *ms)
{
    return ran(trial, timer_sample(trial->stand->timer, &trial->work, trial->effort->cold, about_ms, count, ms,
                                   &trial->measurement->message));
}

static bool is_slower(const struct trial *trial, double ms, double factor)
{
    return trial->effort->best_ms > 0 && ms > factor * trial->effort->best_ms;
}

static bool take_samples(struct trial *trial)
{
    double samples[MOST_SAMPLES];
    double ms = trial->alone_ms;
    int count = 0;
    do {
        if (!sample(trial, ms, SAMPLES_AT_ONCE, &samples[count]))
            return false;
        count += SAMPLES_AT_ONCE;
        ms = median(samples, count);
    } while (count < MOST_SAMPLES && count * ms < MOST_SAMPLING_MS && !is_settled(samples, count, precision) &&
             !is_slower(trial, samples[0], behind));
    trial->measurement->time_ms = ms;
    return true;
}

/* The first run finds poison in the workspace, and each later one what the run before left there. */
static void verify_and_time(struct trial *trial)
{
    struct measurement *measurement = trial->measurement;
    int first = verifier_first_set(trial->stand->verifier, trial->work.plan);
    if (!verify(trial, first))
        return;
    for (int set = first > 0 ? first - 1 : 0; set >= 0; set--)
        if (!verify(trial, set))
            return;
    bool timed = trial->effort->kind == EFFORT_TRIAL && !is_slower(trial, trial->alone_ms - launch_ms, hopeless);
    if (timed && !take_samples(trial))
        return;
    /* A config that has stopped doing its work is the fastest. Any other is checked again if it becomes a finalist. */
    if (!(timed && is_slower(trial, measurement->time_ms, 1)) && !verify_again(trial))
        return;
    if (!timed)
        measurement->time_ms = trial->alone_ms;
    if (trial->alone_ms > never_too_slow_ms &&
        is_slower(trial, fmin(trial->alone_ms, measurement->time_ms), too_slow)) {
        shoal_error_set(&measurement->message, "it took %.4g ms, more than %g times the best so far",
                        measurement->time_ms, too_slow);
        fail(trial, OUTCOME_TOO_SLOW, true);
    }
}

static void sample_again(struct trial *trial)
{
    if (arm(trial, INPUTS_RANDOM) && sample(trial, trial->effort->about_ms, 1, &trial->measurement->time_ms) &&
        trial->effort->kind == EFFORT_CHECKED_SAMPLE)
        verify_again(trial);
}

/* Asking what is free takes longer than a small kernel, and a small workspace that does not fit fails by itself. */
static bool make_workspace(struct trial *trial)
{
    struct device *device = trial->stand->device;
    struct shoal_error *message = &trial->measurement->message;
    size_t needed = trial->work.plan->workspace;
    size_t available = device->memory / 64;
    if (needed > available && !device->operations->capacity(device, &available, message))
        return fail(trial, OUTCOME_FAULT, false);
    if (needed > available) {
        shoal_error_set(message, "its workspace needs %zu MiB, and the device has %zu MiB free", needed >> 20,
                        available >> 20);
        return fail(trial, OUTCOME_LAUNCH_ERROR, true);
    }
    return guarded_allocate(&trial->workspace, device, needed, message) || fail(trial, OUTCOME_LAUNCH_ERROR, true);
}

bool trial_run(const struct stand *stand, struct module *module, const struct shoal_plan *plan,
               const struct effort *effort, struct measurement *measurement)
{
    struct trial trial = {.stand = stand,
                          .effort = effort,
                          .work = {module, plan, &trial.buffers},
                          .alone_ms = INFINITY,
                          .measurement = measurement,
                          .fit = true};
    *measurement = (struct measurement){.outcome = OUTCOME_OK};
    if (make_workspace(&trial))
        (effort->kind == EFFORT_TRIAL || effort->kind == EFFORT_CHECKS ? verify_and_time : sample_again)(&trial);
    measurement->time_ms = fmax(measurement->time_ms, 1e-6);
    guarded_release(&trial.workspace);
    return trial.fit;
}
