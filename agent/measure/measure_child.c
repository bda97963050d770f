#include "agent/measure/measure_child.h"

#include "agent/child/serve.h"
#include "agent/measure/modules.h"
#include "agent/measure/trial.h"
#include "kernels/device/compiler.h"
#include "kernels/plan.h"
#include "kernels/signature.h"

/* Each member is set by a request that needs the ones above it. */
struct state {
    const struct registry *registry;
    struct device *device;
    struct modules *modules;
    GBytes *checks_code; /* a runtime may go on reading it */
    struct module *checks;
    struct timer *timer;
    struct problem problem;
    struct verifier *verifier;
};

static bool list(void *data G_GNUC_UNUSED, const struct frame *request G_GNUC_UNUSED, struct frame *reply,
                 struct shoal_error *error G_GNUC_UNUSED)
{
    static const char *const prefixes[] = {[SHOAL_HIP] = "hip", [SHOAL_CUDA] = "cuda"};
    cJSON *devices = cJSON_AddArrayToObject(reply->head, "devices");
    cJSON *reasons = cJSON_AddObjectToObject(reply->head, "reasons");
    cJSON *unusable = cJSON_AddObjectToObject(reply->head, "unusable");
    for (enum shoal_device_kind kind = SHOAL_HIP; kind <= SHOAL_CUDA; kind++) {
        struct shoal_error reason;
        int count = device_count(kind, &reason);
        char compiler[COMPILER_NAME_SIZE];
        if (count == 0) {
            json_add_text(reasons, prefixes[kind], reason.text);
        } else if (!compiler_name(kind, compiler, &reason)) {
            json_add_text(unusable, prefixes[kind], reason.text);
            continue;
        }
        for (int i = 0; i < count; i++) {
            g_autofree char *name = g_strdup_printf("%s:%d", prefixes[kind], i);
            cJSON_AddItemToArray(devices, cJSON_CreateString(name));
        }
    }
    return true;
}

static bool open_device(void *data, const struct frame *request, struct frame *reply, struct shoal_error *error)
{
    struct state *state = data;
    state->device = device_open(json_text(request->head, "device"), error);
    if (!state->device)
        return false;
    state->modules = modules_new(state->device);
    json_add_text(reply->head, "target", state->device->target.name);
    json_add_text(reply->head, "model", state->device->model);
    json_add_text(reply->head, "driver", state->device->driver);
    return true;
}

static bool load_checks(void *data, const struct frame *request, struct frame *reply G_GNUC_UNUSED,
                        struct shoal_error *error)
{
    struct state *state = data;
    state->checks_code = g_bytes_ref(request->body);
    state->checks = state->device->operations->load(state->device, g_bytes_get_data(request->body, NULL),
                                                    g_bytes_get_size(request->body), error);
    state->timer = state->checks ? timer_new(state->device, state->checks, error) : NULL;
    return state->timer != NULL;
}

static bool probe(void *data, const struct frame *request G_GNUC_UNUSED, struct frame *reply, struct shoal_error *error)
{
    double ms = 0;
    bool ran = timer_probe(((struct state *)data)->timer, &ms, error);
    cJSON_AddNumberToObject(reply->head, "time_ms", ms);
    return ran;
}

static bool prepare(void *data, const struct frame *request, struct frame *reply, struct shoal_error *error)
{
    struct state *state = data;
    struct shoal_signature signature;
    g_clear_pointer(&state->verifier, verifier_free);
    const struct shoal_operator *operation =
        registry_read_key(state->registry, json_text(request->head, "key"), &state->problem, error);
    bool described = operation && signature_of(operation, state->problem.data, &signature, error);
    cJSON_AddBoolToObject(reply->head, "unfit",
                          !described || !verifier_could_fit(state->device, operation, state->problem.data));
    if (!described)
        return false;
    struct module *reference = modules_get(state->modules, request->body, error);
    if (!reference)
        return false;
    state->verifier = verifier_new(state->device, state->checks, operation, state->problem.data, reference,
                                   (unsigned)json_number(request->head, "seed"), error);
    return state->verifier != NULL;
}

static bool trial(void *data, const struct frame *request, struct frame *reply, struct shoal_error *error)
{
    struct state *state = data;
    const cJSON *head = request->head;
    const struct shoal_solver *solver = registry_solver(state->registry, json_text(head, "solver"));
    if (!solver || !g_str_equal(solver->version, json_text(head, "version")))
        return shoal_fail(error, "the plug-in with solver %s changed while the agent ran", json_text(head, "solver"));
    struct shoal_config config = {{0}};
    for (int i = 0; i < solver->parameter_count; i++)
        config.values[i] = (int)cJSON_GetNumberValue(cJSON_GetArrayItem(json_get(head, "config"), i));
    SCOPED_PLAN plan = {0};
    solver->plan(state->problem.data, &state->device->target, &config, &plan);

    const struct effort effort = {(enum effort_kind)(int)json_number(head, "kind"), json_flag(head, "cold"),
                                  json_number(head, "best_ms"), json_number(head, "about_ms")};
    const struct stand stand = {state->device, state->timer, state->verifier};
    struct measurement measurement = {.outcome = OUTCOME_LAUNCH_ERROR};
    struct module *module = modules_get(state->modules, request->body, &measurement.message);
    bool fit = !module || trial_run(&stand, module, &plan, &effort, &measurement);
    cJSON_AddNumberToObject(reply->head, "outcome", measurement.outcome);
    cJSON_AddNumberToObject(reply->head, "time_ms", measurement.time_ms);
    cJSON_AddNumberToObject(reply->head, "measured_error", measurement.error);
    json_add_text(reply->head, "message", measurement.message.text);
    cJSON_AddBoolToObject(reply->head, "fit", fit);
    return true;
}

bool measure_child_run(const struct registry *registry, struct shoal_error *error)
{
    static const struct child_action actions[] = {
        {"list", list},
        {"open", open_device},
        {"checks", load_checks},
        {"probe", probe},
        {"prepare", prepare},
        {"trial", trial},
        {0},
    };
    struct state state = {.registry = registry};
    bool served = child_serve(actions, &state, error);
    verifier_free(state.verifier);
    timer_free(state.timer);
    modules_free(state.modules);
    if (state.checks && !state.device->operations->unload(state.device, state.checks, error))
        served = false;
    g_clear_pointer(&state.checks_code, g_bytes_unref);
    free(state.device);
    return served;
}
