#include "agent/job/solvers.h"

#include "agent/job/history.h"
#include "core/log.h"

void solvers_add_reason(cJSON *finish, const char *solver, const char *reason)
{
    cJSON *item = json_append_object(json_get(finish, "reasons"));
    json_add_text(item, "solver", solver);
    json_add_text(item, "reason", reason);
}

/* Adds the solver to the tuning, or says why it has nothing to try. */
static bool admit(struct tuning *tuning, const char *name, struct shoal_error *reason)
{
    const struct shoal_solver *solver = registry_solver(tuning->tools->registry, name);
    const struct shoal_target *target = &tuning->toolchain->target;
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

bool solvers_choose(struct tuning *tuning, cJSON *finish, struct shoal_error *error)
{
    tuning->operation = registry_read_key(tuning->tools->registry, tuning->key, &tuning->problem, error);
    if (!tuning->operation)
        return false;
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, json_get(tuning->job, "solvers")) {
        struct shoal_error reason;
        const cJSON *earlier = history_result(tuning, name->valuestring);
        if (earlier) {
            cJSON_AddItemToArray(json_get(finish, "reused"), cJSON_Duplicate(earlier, true));
            log_debug("%s: reusing the result of %s", tuning->key, name->valuestring);
        } else if (!admit(tuning, name->valuestring, &reason)) {
            solvers_add_reason(finish, name->valuestring, reason.text);
        }
    }
    return true;
}
