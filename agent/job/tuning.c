#include "agent/job/tuning.h"

#include "core/log.h"
#include "core/stop.h"
#include "kernels/plan.h"

static void free_candidate(void *candidate)
{
    compilation_release(((struct candidate *)candidate)->compilation);
    g_free(candidate);
}

struct tuning tuning_start(const struct job_tools *tools, const struct toolchain *toolchain,
                           const struct assignment *assignment)
{
    struct tuning tuning = {.tools = tools,
                            .toolchain = toolchain,
                            .job = assignment->job,
                            .facts = assignment->facts,
                            .lease = assignment->lease,
                            .key = json_text(assignment->job, "key"),
                            .solvers = g_ptr_array_new(),
                            .spaces = g_array_new(FALSE, FALSE, sizeof(struct space)),
                            .candidates = g_ptr_array_new_with_free_func(free_candidate)};
    g_array_set_clear_func(tuning.spaces, (GDestroyNotify)space_clear);
    return tuning;
}

void tuning_clear(struct tuning *tuning)
{
    g_ptr_array_unref(tuning->candidates);
    g_array_unref(tuning->spaces);
    g_ptr_array_unref(tuning->solvers);
}

cJSON *tuning_finish_request(const struct tuning *tuning)
{
    cJSON *request = lease_message(tuning->lease, MESSAGE_FINISH);
    cJSON_AddArrayToObject(request, "results");
    cJSON_AddArrayToObject(request, "reused");
    cJSON_AddArrayToObject(request, "reasons");
    return request;
}

struct candidate *tuning_add_candidate(struct tuning *tuning, const struct proposal *proposal)
{
    const struct space *space = &g_array_index(tuning->spaces, struct space, proposal->space);
    struct candidate *candidate = g_new0(struct candidate, 1);
    candidate->solver = proposal->space;
    candidate->config = space->configs[proposal->index];
    candidate->is_default = proposal->index == space->default_index;
    g_ptr_array_add(tuning->candidates, candidate);
    return candidate;
}

const struct shoal_solver *tuning_solver(const struct tuning *tuning, const struct candidate *candidate)
{
    return tuning->solvers->pdata[candidate->solver];
}

bool tuning_goes_on(struct tuning *tuning)
{
    return tuning->status == MEASURER_READY && !stop_asked(tuning->tools->stop) && !lease_is_lost(tuning->lease);
}

void tuning_compile(struct tuning *tuning, struct candidate *candidate)
{
    if (candidate->compilation)
        return;
    const struct toolchain *toolchain = tuning->toolchain;
    SCOPED_PLAN plan = {0};
    tuning_solver(tuning, candidate)->plan(tuning->problem.data, &toolchain->target, &candidate->config, &plan);
    candidate->workspace = plan.workspace;
    candidate->deterministic = !plan.nondeterministic;
    candidate->compilation = pool_request(tuning->tools->pool, toolchain, &plan);
}

bool tuning_measure(struct tuning *tuning, struct candidate *candidate, const struct effort *effort,
                    struct measurement *measurement)
{
    GBytes *code = NULL;
    tuning_compile(tuning, candidate);
    *measurement = (struct measurement){0};
    measurement->outcome = compilation_wait(candidate->compilation, &code, &measurement->message);
    if (compilation_blames_host(candidate->compilation)) {
        tuning->status = MEASURER_DEVICE_FAILED;
        tuning->error = measurement->message;
    } else if (measurement->outcome == OUTCOME_OK) {
        tuning->status = measurer_trial(tuning->tools->measurer, tuning_solver(tuning, candidate), &candidate->config,
                                        code, effort, measurement, &tuning->error);
    }
    return tuning_goes_on(tuning);
}

void tuning_record(struct tuning *tuning, struct candidate *candidate, const struct measurement *measurement)
{
    const struct shoal_solver *solver = tuning_solver(tuning, candidate);
    bool ok = measurement->outcome == OUTCOME_OK;
    if (candidate->number == 0)
        candidate->number = ++tuning->done;
    tuning->failed += !ok;
    candidate->outcome = measurement->outcome;
    candidate->time_ms = measurement->time_ms;
    candidate->error = measurement->error;

    char config[CONFIG_TEXT_SIZE];
    config_write(solver, &candidate->config, config);
    cJSON *trial = cJSON_CreateObject();
    cJSON_AddNumberToObject(trial, "number", candidate->number);
    json_add_text(trial, "solver", solver->name);
    json_add_text(trial, "config", config);
    json_add_text(trial, "outcome", outcome_name(measurement->outcome));
    if (ok || measurement->outcome == OUTCOME_TOO_SLOW)
        cJSON_AddNumberToObject(trial, "time_ms", measurement->time_ms);
    json_add_text(trial, "message", ok ? NULL : measurement->message.text);
    lease_add_trial(tuning->lease, trial);
    log_debug("%s: %s %s: %s %.4g ms %s", tuning->key, solver->name, config, outcome_name(measurement->outcome),
              measurement->time_ms, ok ? "" : measurement->message.text);
}
