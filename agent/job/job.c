#include "agent/job/job.h"

#include "agent/job/finals.h"
#include "agent/job/trials.h"
#include "core/log.h"
#include "core/stop.h"

static void add_reason(cJSON *finish, const char *solver, const char *reason)
{
    cJSON *item = json_append_object(json_get(finish, "reasons"));
    json_add_text(item, "solver", solver);
    json_add_text(item, "reason", reason);
}

static void set_state(cJSON *finish, const char *state, const char *message)
{
    json_add_text(finish, "state", state);
    json_add_text(finish, "message", message);
}

/* Adds the solver to the tuning, or says why it has nothing to try. */
static bool admit(struct tuning *tuning, const char *name, struct shoal_error *reason)
{
    const struct shoal_solver *solver = registry_solver(tuning->tools->registry, name);
    const struct shoal_target *target = &measurer_facts(tuning->tools->measurer)->toolchain.target;
    struct space space;
    if (!solver)
        return shoal_fail(reason, "the agent does not have it");
    if (!g_str_equal(solver->operator_name, tuning->problem.description->name))
        return shoal_fail(reason, "it solves the operator %s", solver->operator_name);
    shoal_error_set(reason, "it does not apply");
    if (!solver->applies(tuning->problem.data, target, reason) ||
        !space_list(solver, tuning->problem.data, target, &space, reason))
        return false;
    if (space.count == 0) {
        shoal_error_set(reason, "its space is empty%s", space.spare ? ", and so is its spare space" : "");
        log_info("%s: nothing to search for %s: %s", tuning->key, name, reason->text);
        return false;
    }
    g_ptr_array_add(tuning->solvers, (void *)solver);
    g_array_append_val(tuning->spaces, space);
    return true;
}

static void add_result(const struct tuning *tuning, const struct candidate *winner, cJSON *finish)
{
    /* The defaults were the first trials, in the order of their solvers. */
    const struct candidate *untuned = tuning->candidates->pdata[winner->solver];
    const struct shoal_solver *solver = tuning_solver(tuning, winner);
    g_autofree char *workspace = g_strdup_printf("%zu", winner->workspace);
    char config[CONFIG_TEXT_SIZE];
    cJSON *result = json_append_object(json_get(finish, "results"));
    json_add_text(result, "solver", solver->name);
    config_write(solver, &winner->config, config);
    json_add_text(result, "config", config);
    cJSON_AddNumberToObject(result, "time_ms", winner->final_ms);
    config_write(solver, &untuned->config, config);
    json_add_text(result, "default_config", config);
    json_add_text(result, "workspace", workspace);
    cJSON_AddNumberToObject(result, "error", winner->error);
    json_add_text(result, "cache_mode", "warm");
    if (untuned->final_ms > 0) {
        cJSON_AddNumberToObject(result, "default_ms", untuned->final_ms);
        log_info("%s: %s %.4g ms, score %.2f against the default (%d/%d/%d trials done/failed/total)", tuning->key,
                 solver->name, winner->final_ms, untuned->final_ms / winner->final_ms, tuning->done, tuning->failed,
                 tuning->done);
    } else {
        log_info("%s: %s %.4g ms; its default config ended in %s", tuning->key, solver->name, winner->final_ms,
                 outcome_name(untuned->outcome));
    }
}

static void conclude(const struct tuning *tuning, cJSON *finish)
{
    for (guint i = 0; i < tuning->solvers->len; i++) {
        const struct shoal_solver *solver = tuning->solvers->pdata[i];
        const struct candidate *winner = finals_winner(tuning, (int)i);
        if (winner)
            add_result(tuning, winner, finish);
        else
            add_reason(finish, solver->name, "every config that was tried failed");
    }
    if (cJSON_GetArraySize(json_get(finish, "results")) > 0)
        set_state(finish, "done", NULL);
    else
        set_state(finish, "failed", "every config that was tried failed");
}

static void search_and_compare(struct tuning *tuning, const cJSON *job, const struct shoal_operator *operation)
{
    struct search *search = search_new(json_text(job, "search"), (const struct space *)(void *)tuning->spaces->data,
                                       (int)tuning->spaces->len, (size_t)MIN(json_number(job, "budget"), G_MAXINT),
                                       g_ascii_strtoull(json_text(job, "seed"), NULL, 10), &tuning->error);
    if (!search) {
        tuning->status = MEASURER_PROBLEM_FAILED;
        return;
    }
    measurer_set_problem(tuning->tools->measurer, operation, &tuning->problem);
    trials_run(tuning, search, json_number(job, "time_limit_s"));
    search_free(search);
    finals_run(tuning);
}

static void tune(struct tuning *tuning, const cJSON *job, cJSON *finish)
{
    struct shoal_error reason;
    const struct shoal_operator *operation =
        registry_read_key(tuning->tools->registry, tuning->key, &tuning->problem, &reason);
    if (!operation) {
        set_state(finish, "unsupported", reason.text);
        return;
    }
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, json_get(job, "solvers"))
        if (!admit(tuning, name->valuestring, &reason))
            add_reason(finish, name->valuestring, reason.text);
    if (tuning->solvers->len == 0) {
        set_state(finish, "unsupported", "no solver takes it");
        return;
    }
    search_and_compare(tuning, job, operation);
    if (tuning->status == MEASURER_PROBLEM_FAILED)
        set_state(finish, "failed", tuning->error.text);
    else if (tuning_goes_on(tuning))
        conclude(tuning, finish);
}

static void clear_space(void *space)
{
    space_clear(space);
}

bool job_run(const struct job_tools *tools, const cJSON *job, struct lease *lease, cJSON **finish,
             struct shoal_error *error)
{
    g_autoptr(GPtrArray) solvers = g_ptr_array_new();
    g_autoptr(GArray) spaces = g_array_new(FALSE, FALSE, sizeof(struct space));
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(candidate_free);
    g_autoptr(cJSON) request = lease_message(lease, MESSAGE_FINISH);
    g_array_set_clear_func(spaces, clear_space);
    cJSON_AddArrayToObject(request, "results");
    cJSON_AddArrayToObject(request, "reasons");
    struct tuning tuning = {.tools = tools,
                            .lease = lease,
                            .key = json_text(job, "key"),
                            .solvers = solvers,
                            .spaces = spaces,
                            .candidates = candidates};
    tune(&tuning, job, request);

    /* A stop kills the children, and what then fails is no fault of the job or the device. */
    *finish = NULL;
    if (stop_asked(tools->stop) && tuning.status != MEASURER_READY)
        return true;
    if (tuning.status == MEASURER_DEVICE_FAILED) {
        *error = tuning.error;
        return false;
    }
    if (g_str_equal(json_text(request, "state"), "failed"))
        log_warning("%s: %s", tuning.key, json_text(request, "message"));
    if (json_get(request, "state"))
        *finish = g_steal_pointer(&request);
    return true;
}
