#include "agent/measure/trial.h"

#include "core/error.h"

#include <math.h>

/* A sample is as many runs, one after another with a warm cache, as last this long. On a GPU it is no more than ten,
 * as in the graph that times cuDNN. */
static const double sample_ms = 1;
static const double most_cpu_repeats = 500;
static const double most_gpu_repeats = 10;

/* Times the best so far. */
static const double hopeless = 1.5;
static const double too_slow = 10;

struct trial {
    struct device *device;
    struct verifier *verifier;
    struct module *module;
    const struct shoal_plan *plan;
    struct guarded workspace;
    struct buffers buffers;
    struct measurement *measurement;
    bool fit;
};

static bool fail(struct trial *trial, enum outcome outcome, bool fit)
{
    trial->measurement->outcome = outcome;
    trial->fit = fit;
    return false;
}

static bool run(struct trial *trial, int repeats, double *ms)
{
    enum run_status status = trial->device->operations->run(trial->device, trial->module, trial->plan, &trial->buffers,
                                                            repeats, ms, &trial->measurement->message);
    return status == RUN_DONE ||
           (status == RUN_REFUSED ? fail(trial, OUTCOME_LAUNCH_ERROR, true) : fail(trial, OUTCOME_FAULT, false));
}

static bool check(struct trial *trial, enum input_set set)
{
    struct measurement *measurement = trial->measurement;
    enum verdict verdict = verifier_check(trial->verifier, set, &trial->workspace, trial->plan->algorithm_error,
                                          &measurement->error, &measurement->message);
    return verdict == VERDICT_RIGHT ||
           fail(trial, verdict == VERDICT_FAULT ? OUTCOME_FAULT : OUTCOME_WRONG_OUTPUT, verdict == VERDICT_WRONG);
}

static bool verify(struct trial *trial, enum input_set set, double *ms)
{
    if (!verifier_arm(trial->verifier, set, &trial->workspace, &trial->buffers, &trial->measurement->message))
        return fail(trial, OUTCOME_FAULT, false);
    return run(trial, 1, ms) && check(trial, set);
}

/* One more checked run follows, which catches a kernel that has stopped doing its work. */
static bool take_samples(struct trial *trial, const struct effort *effort, double first_ms)
{
    struct measurement *measurement = trial->measurement;
    double samples[MAX_SAMPLES];
    double most_repeats = trial->device->target.kind == SHOAL_CPU ? most_cpu_repeats : most_gpu_repeats;
    int repeats = (int)fmin(most_repeats, ceil(sample_ms / fmax(first_ms, 1e-6)));
    int count = 0;
    do {
        if (!run(trial, repeats, &samples[count++]))
            return false;
    } while (count < MIN(effort->samples, MAX_SAMPLES) &&
             !(effort->best_ms > 0 && fmin(first_ms, samples[0]) > hopeless * effort->best_ms));
    measurement->time_ms = fmax(median(samples, count), 1e-6);
    double unused_ms = 0;
    if (!verify(trial, INPUTS_RANDOM, &unused_ms))
        return fail_within(&measurement->message, "after repeated runs");
    if (effort->best_ms > 0 && fmin(first_ms, measurement->time_ms) > fmax(sample_ms, too_slow * effort->best_ms)) {
        shoal_error_set(&measurement->message, "it took %.4g ms, more than %g times the best so far",
                        measurement->time_ms, too_slow);
        return fail(trial, OUTCOME_TOO_SLOW, true);
    }
    return true;
}

static bool load(struct trial *trial, GBytes *code)
{
    const struct device_operations *operations = trial->device->operations;
    struct shoal_error *message = &trial->measurement->message;
    size_t available = 0;
    if (!operations->capacity(trial->device, &available, message))
        return fail(trial, OUTCOME_FAULT, false);
    if (trial->plan->workspace > available) {
        shoal_error_set(message, "its workspace needs %zu MiB, and the device has %zu MiB free",
                        trial->plan->workspace >> 20, available >> 20);
        return fail(trial, OUTCOME_LAUNCH_ERROR, true);
    }
    trial->module = operations->load(trial->device, g_bytes_get_data(code, NULL), g_bytes_get_size(code), message);
    return (trial->module && guarded_allocate(&trial->workspace, trial->device, trial->plan->workspace, message)) ||
           fail(trial, OUTCOME_LAUNCH_ERROR, true);
}

bool trial_run(struct device *device, struct verifier *verifier, GBytes *code, const struct shoal_plan *plan,
               const struct effort *effort, struct measurement *measurement)
{
    struct trial trial = {
        .device = device, .verifier = verifier, .plan = plan, .measurement = measurement, .fit = true};
    *measurement = (struct measurement){.outcome = OUTCOME_OK};
    /* The first run finds poison in the workspace, and each later one what the run before left there. */
    enum input_set first = plan->algorithm_error == 0 ? INPUTS_INTEGERS : INPUTS_RANDOM;
    double ms = 0;
    if (load(&trial, code) && (effort->passed_before || verify(&trial, first, &ms)) &&
        verify(&trial, INPUTS_RANDOM, &ms))
        take_samples(&trial, effort, ms);

    struct shoal_error ignored;
    guarded_release(&trial.workspace);
    return (!trial.module || device->operations->unload(device, trial.module, &ignored)) && trial.fit;
}
