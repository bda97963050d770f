#include "agent/measure/measurer.h"

#include "agent/measure/verifier.h"
#include "core/error.h"
#include "core/log.h"
#include "core/target.h"
#include "kernels/plan.h"

struct measurer {
    struct child *child;
    struct pool *pool;
    struct device_facts facts;
    struct stopwatch *measuring; /* may be NULL */
    GRand *draws;                /* of the inputs' seeds */
    double trial_timeout_s;
    struct compilation *checks, *reference;
    bool checks_loaded, prepared; /* in the running child */
    bool preparing;               /* it has been asked to, and its reply is still to be received */
    char key[SHOAL_KEY_SIZE];
    double cost;
};

/* Deadlines are these, plus the time that a problem's operations take at a rate which no working kernel falls to. */
static const double open_timeout_s = 120;
static const double trial_base_s = 15;
static const double slowest_cpu_rate = 1e7;
static const double slowest_gpu_rate = 2e9;

static double allowance_s(const struct measurer *measurer)
{
    return measurer->cost / (measurer->facts.toolchain.target.kind == SHOAL_CPU ? slowest_cpu_rate : slowest_gpu_rate);
}

static bool ask(struct child *child, const struct frame *request, double timeout_s, struct frame *reply,
                struct shoal_error *error)
{
    if (child_call(child, request, timeout_s, reply, error) == TRANSFER_DONE && frame_succeeded(reply, error))
        return true;
    child_kill(child);
    return false;
}

cJSON *measurer_survey(const struct child_setup *setup, struct shoal_error *error)
{
    struct child *child = child_new(setup, "measure");
    SCOPED_FRAME request = frame_request("list", NULL);
    SCOPED_FRAME reply = {0};
    bool listed = ask(child, &request, open_timeout_s, &reply, error) || fail_within(error, "cannot look for GPUs");
    child_free(child);
    return listed ? g_steal_pointer(&reply.head) : NULL;
}

char **measurer_list_gpus(const struct child_setup *setup, struct shoal_error *error)
{
    g_autoptr(cJSON) survey = measurer_survey(setup, error);
    if (!survey)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_get(survey, "reasons"))
        log_debug("%s", cJSON_GetStringValue(item));
    cJSON_ArrayForEach (item, json_get(survey, "unusable"))
        log_warning("passing over the %s GPUs: %s", item->string, cJSON_GetStringValue(item));
    cJSON_ArrayForEach (item, json_get(survey, "devices"))
        g_strv_builder_add(names, cJSON_GetStringValue(item));
    return g_strv_builder_end(names);
}

static bool open_device(struct measurer *measurer, struct shoal_error *error)
{
    struct device_facts *facts = &measurer->facts;
    SCOPED_FRAME request = frame_request("open", NULL);
    SCOPED_FRAME reply = {0};
    json_add_text(request.head, "device", facts->name);
    measurer->checks_loaded = measurer->prepared = false;
    if (!ask(measurer->child, &request, open_timeout_s, &reply, error))
        return false;
    g_strlcpy(facts->model, json_text(reply.head, "model"), sizeof facts->model);
    g_strlcpy(facts->driver, json_text(reply.head, "driver"), sizeof facts->driver);
    return target_read(json_text(reply.head, "target"), &facts->toolchain.target, error);
}

static bool load_checks(struct measurer *measurer, struct shoal_error *error)
{
    GBytes *code = NULL;
    if (compilation_wait(measurer->checks, &code, error) != OUTCOME_OK)
        return fail_within(error, "cannot compile the verifier's kernels");
    SCOPED_FRAME request = frame_request("checks", code);
    SCOPED_FRAME reply = {0};
    measurer->checks_loaded = ask(measurer->child, &request, open_timeout_s, &reply, error);
    return measurer->checks_loaded;
}

struct measurer *measurer_new(const struct child_setup *setup, struct pool *pool, const char *agent, const char *device,
                              double trial_timeout_s, struct shoal_error *error)
{
    struct measurer *measurer = g_new0(struct measurer, 1);
    measurer->child = child_new(setup, "measure");
    measurer->pool = pool;
    measurer->draws = g_rand_new();
    measurer->facts.toolchain.agent = agent;
    measurer->trial_timeout_s = trial_timeout_s;
    g_strlcpy(measurer->facts.name, device, sizeof measurer->facts.name);
    if (!open_device(measurer, error) || !pool_find_compiler(pool, &measurer->facts.toolchain, error)) {
        error_prepend(error, "cannot use device %s", device);
        measurer_free(measurer);
        return NULL;
    }
    return measurer;
}

void measurer_free(struct measurer *measurer)
{
    if (!measurer)
        return;
    child_free(measurer->child);
    compilation_release(measurer->checks);
    compilation_release(measurer->reference);
    g_rand_free(measurer->draws);
    g_free(measurer);
}

const struct device_facts *measurer_facts(const struct measurer *measurer)
{
    return &measurer->facts;
}

void measurer_count_on(struct measurer *measurer, struct stopwatch *measuring)
{
    measurer->measuring = measuring;
}

void measurer_seed(struct measurer *measurer, uint64_t seed)
{
    g_rand_set_seed_array(measurer->draws, (guint32[]){(guint32)seed, (guint32)(seed >> 32)}, 2);
}

void measurer_vacate(struct measurer *measurer)
{
    child_kill(measurer->child);
    measurer->preparing = false;
}

/* In this order, so that code which is wanted again is kept. */
static void request_afresh(struct measurer *measurer, struct compilation **held, const struct shoal_plan *plan)
{

    struct compilation *wanted = pool_request(measurer->pool, &measurer->facts.toolchain, plan);
    compilation_release(*held);
    *held = wanted;
}

/* Each preparation draws new inputs, so no config can be right by the luck of one draw every time. */
static enum transfer send_preparation(struct measurer *measurer, GBytes *code, struct shoal_error *error)
{
    SCOPED_FRAME request = frame_request("prepare", code);
    json_add_text(request.head, "key", measurer->key);
    cJSON_AddNumberToObject(request.head, "seed", g_rand_int(measurer->draws));
    return child_send(measurer->child, &request, open_timeout_s + allowance_s(measurer), error);
}

static enum measurer_status receive_preparation(struct measurer *measurer, struct shoal_error *error)
{
    SCOPED_FRAME reply = {0};
    measurer->preparing = false;
    stopwatch_start(measurer->measuring);
    measurer->prepared =
        child_receive(measurer->child, &reply, error) == TRANSFER_DONE && frame_succeeded(&reply, error);
    stopwatch_stop(measurer->measuring);
    if (measurer->prepared)
        return MEASURER_READY;
    child_kill(measurer->child);
    return json_flag(reply.head, "unfit") ? MEASURER_PROBLEM_UNFIT : MEASURER_PROBLEM_FAILED;
}

/* One that failed is tried again when a trial needs it, and that attempt tells why. */
static void await_early_preparation(struct measurer *measurer)
{
    struct shoal_error later;
    if (measurer->preparing)
        receive_preparation(measurer, &later);
}

void measurer_set_problem(struct measurer *measurer, const struct shoal_operator *operation,
                          const struct problem *problem)
{
    char key[SHOAL_KEY_SIZE];
    problem_key(problem, key);
    if (measurer->preparing && g_str_equal(key, measurer->key))
        return;
    await_early_preparation(measurer);
    SCOPED_PLAN checks = {0};
    SCOPED_PLAN reference = {0};
    verifier_plan(&checks);
    operation->reference(problem->data, &measurer->facts.toolchain.target, &reference);
    request_afresh(measurer, &measurer->checks, &checks);
    request_afresh(measurer, &measurer->reference, &reference);
    measurer->cost = problem->description->cost(problem->data);
    measurer->prepared = false;
    g_strlcpy(measurer->key, key, sizeof measurer->key);

    GBytes *code = NULL;
    struct shoal_error later;
    measurer->preparing = child_is_running(measurer->child) && measurer->checks_loaded &&
                          compilation_has_ended(measurer->reference) &&
                          compilation_wait(measurer->reference, &code, &later) == OUTCOME_OK &&
                          send_preparation(measurer, code, &later) == TRANSFER_DONE;
}

static enum measurer_status prepare(struct measurer *measurer, struct shoal_error *error)
{
    GBytes *code = NULL;
    if (compilation_wait(measurer->reference, &code, error) != OUTCOME_OK) {
        error_prepend(error, "cannot compile the reference");
        return compilation_blames_host(measurer->reference) ? MEASURER_DEVICE_FAILED : MEASURER_PROBLEM_UNFIT;
    }
    return send_preparation(measurer, code, error) == TRANSFER_DONE ? receive_preparation(measurer, error)
                                                                    : MEASURER_PROBLEM_FAILED;
}

static bool have_child(struct measurer *measurer, struct shoal_error *error)
{
    await_early_preparation(measurer);
    return (child_is_running(measurer->child) || open_device(measurer, error)) &&
           (measurer->checks_loaded || load_checks(measurer, error));
}

bool measurer_probe(struct measurer *measurer, double *ms, struct shoal_error *error)
{
    SCOPED_FRAME request = frame_request("probe", NULL);
    SCOPED_FRAME reply = {0};
    bool ran = have_child(measurer, error) && (ask(measurer->child, &request, open_timeout_s, &reply, error) ||
                                               fail_within(error, "the probe failed"));
    *ms = json_number(reply.head, "time_ms");
    return ran;
}

static struct frame trial_request(const struct shoal_solver *solver, const struct shoal_config *config, GBytes *code,
                                  const struct effort *effort)
{
    struct frame request = frame_request("trial", code);
    json_add_text(request.head, "solver", solver->name);
    json_add_text(request.head, "version", solver->version);
    cJSON_AddItemToObject(request.head, "config", cJSON_CreateIntArray(config->values, SHOAL_MAX_PARAMETERS));
    cJSON_AddNumberToObject(request.head, "kind", effort->kind);
    cJSON_AddBoolToObject(request.head, "cold", effort->cold);
    cJSON_AddNumberToObject(request.head, "best_ms", effort->best_ms);
    cJSON_AddNumberToObject(request.head, "about_ms", effort->about_ms);
    return request;
}

enum measurer_status measurer_trial(struct measurer *measurer, const struct shoal_solver *solver,
                                    const struct shoal_config *config, GBytes *code, const struct effort *effort,
                                    struct measurement *measurement, struct shoal_error *error)
{
    if (!have_child(measurer, error))
        return MEASURER_DEVICE_FAILED;
    enum measurer_status status = measurer->prepared ? MEASURER_READY : prepare(measurer, error);
    if (status != MEASURER_READY)
        return status;

    SCOPED_FRAME request = trial_request(solver, config, code, effort);
    SCOPED_FRAME reply = {0};
    double timeout_s = measurer->trial_timeout_s > 0 ? measurer->trial_timeout_s : trial_base_s + allowance_s(measurer);
    *measurement = (struct measurement){0};
    stopwatch_start(measurer->measuring);
    enum transfer transfer = child_call(measurer->child, &request, timeout_s, &reply, &measurement->message);
    stopwatch_stop(measurer->measuring);
    if (transfer == TRANSFER_STOPPED) {
        *error = measurement->message;
        return MEASURER_DEVICE_FAILED;
    }
    if (transfer != TRANSFER_DONE) {
        measurement->outcome = transfer == TRANSFER_LATE ? OUTCOME_TIMEOUT : OUTCOME_FAULT;
        return MEASURER_READY;
    }
    if (!frame_succeeded(&reply, error))
        return MEASURER_DEVICE_FAILED;
    measurement->outcome = (enum outcome)(int)json_number(reply.head, "outcome");
    measurement->time_ms = json_number(reply.head, "time_ms");
    measurement->error = json_number(reply.head, "measured_error");
    shoal_error_set(&measurement->message, "%s", json_text(reply.head, "message"));
    if (!json_flag(reply.head, "fit"))
        child_kill(measurer->child);
    return MEASURER_READY;
}
