#include "agent/worker.h"

#include "agent/job/build.h"
#include "agent/job/preview.h"
#include "agent/link/facts.h"
#include "agent/miopen/job.h"
#include "agent/turn.h"
#include "core/error.h"
#include "core/log.h"
#include "core/retry.h"
#include "core/stop.h"

struct worker {
    const struct worker_setup *setup;
    struct job_tools tools;
    struct steadiness steadiness;
    struct preview *preview; /* a GPU's, while it works */
    struct device_facts facts;
    struct driver *driver; /* NULL unless its engine is MIOpen */
    struct turn *turn;     /* NULL unless it shares its device */
    struct worker *sharer; /* for MIOpen's worker, the one that it shares with */
    struct stopwatch *measuring;
    char *id;
    bool sick; /* by its own finding, in its last job */
};

/* The coordinator holds back its answer to a claim that may wait, so the pause after that one is only a safeguard. */
static const struct retry_policy no_work = {.first_ms = 20, .longest_ms = 1000};

static const int turn_wait_ms = 500; /* between the claims that show a waiting worker to be alive */

/* How much slower than usual a probe may be. */
static const double cpu_tolerance = 0.5;
static const double gpu_tolerance = 0.1;

static struct worker *allocate(const struct worker_setup *setup)
{
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){.setup = setup,
                              .tools = {.registry = setup->registry,
                                        .link = setup->link,
                                        .pool = setup->pool,
                                        .stock = setup->stock,
                                        .listings = listings_new(),
                                        .uploaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                        .steadiness = &worker->steadiness,
                                        .stop = setup->children->stop},
                              .measuring = stopwatch_new(),
                              .id = g_uuid_string_random()};
    return worker;
}

struct worker *worker_new(const struct worker_setup *setup, const char *device, struct shoal_error *error)
{
    struct worker *worker = allocate(setup);
    worker->tools.measurer =
        measurer_new(setup->children, setup->pool, worker->id, device, setup->trial_timeout_s, error);
    if (!worker->tools.measurer) {
        worker_free(worker);
        return NULL;
    }
    measurer_count_on(worker->tools.measurer, worker->measuring);
    worker->facts = *measurer_facts(worker->tools.measurer);
    const struct toolchain *toolchain = &worker->facts.toolchain;
    /* A CPU is not timed while compilers run, so nothing is gained there by compiling early. */
    worker->tools.previews = toolchain->target.kind != SHOAL_CPU;
    double usual_tolerance = toolchain->target.kind == SHOAL_CPU ? cpu_tolerance : gpu_tolerance;
    worker->steadiness.tolerance = setup->probe_tolerance < 0 ? usual_tolerance : setup->probe_tolerance;
    log_info("%s is %s: %s, with %s", device, toolchain->target.name, worker->facts.model, toolchain->compiler);
    return worker;
}

struct worker *worker_new_builder(const struct worker_setup *setup, enum shoal_device_kind kind, const char *targets,
                                  struct shoal_error *error)
{
    struct worker *worker = allocate(setup);
    struct toolchain *toolchain = &worker->facts.toolchain;
    worker->facts = (struct device_facts){"none", "none", "none", {.target.kind = kind, .agent = worker->id}};
    g_strlcpy(toolchain->target.name, targets, sizeof toolchain->target.name);
    if (!pool_find_compiler(setup->pool, toolchain, error)) {
        error_prepend(error, "cannot compile for %s", targets);
        worker_free(worker);
        return NULL;
    }
    log_info("compiling for %s, with %s", targets, toolchain->compiler);
    return worker;
}

struct worker *worker_new_miopen(const struct worker_setup *setup, const struct miopen_options *options,
                                 const struct worker *own, struct shoal_error *error)
{
    struct worker *worker = allocate(setup);
    worker->driver = driver_open(options, error);
    if (!worker->driver) {
        worker_free(worker);
        return NULL;
    }
    worker->driver->measuring = worker->measuring;
    worker->facts = own ? own->facts : (struct device_facts){.model = "unknown model", .driver = "unknown"};
    worker->facts.toolchain = (struct toolchain){.target = worker->driver->target, .compiler = "MIOpenDriver"};
    g_strlcpy(worker->facts.name, options->device, sizeof worker->facts.name);
    log_info("%s is %s, with MIOpen %s", options->device, worker->driver->target.name, worker->driver->version);
    return worker;
}

void worker_share_device(struct worker *own, struct worker *miopen)
{
    own->turn = turn_new();
    miopen->turn = turn_ref(own->turn);
    miopen->sharer = own;
}

static bool is_builder(const struct worker *worker)
{
    return !worker->tools.measurer && !worker->driver;
}

static cJSON *versions(const struct worker *worker)
{
    cJSON *solvers = cJSON_CreateObject();
    const struct shoal_solver *solver = NULL;
    for (int i = 0; !worker->driver && (solver = registry_solver_at(worker->setup->registry, i)); i++)
        json_add_text(solvers, solver->name, solver->version);
    if (worker->driver)
        json_add_text(solvers, MESSAGE_MIOPEN, worker->driver->version);
    return solvers;
}

static cJSON *operator_names(const struct registry *registry)
{
    cJSON *names = cJSON_CreateArray();
    const struct shoal_operator *operation = NULL;
    for (int i = 0; (operation = registry_operator_at(registry, i)); i++)
        cJSON_AddItemToArray(names, cJSON_CreateString(operation->description->name));
    return names;
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    measurer_free(worker->tools.measurer);
    driver_free(worker->driver);
    stopwatch_free(worker->measuring);
    turn_unref(worker->turn);
    listings_free(worker->tools.listings);
    g_hash_table_unref(worker->tools.uploaded);
    g_free(worker->id);
    g_free(worker);
}

bool worker_greet(struct worker *worker, struct shoal_error *error)
{
    const struct device_facts *facts = &worker->facts;
    g_autoptr(cJSON) hello = message_new(MESSAGE_HELLO, worker->id);
    json_add_text(hello, "name", worker->setup->name);
    json_add_text(hello, "device", facts->name);
    cJSON_AddBoolToObject(hello, "builder", is_builder(worker));
    json_add_text(hello, "engine", worker->driver ? "miopen" : "shoal");
    json_add_text(hello, "target", facts->toolchain.target.name);
    json_add_text(hello, "model", facts->model);
    json_add_text(hello, "driver", facts->driver);
    json_add_text(hello, "compiler", facts->toolchain.compiler);
    cJSON_AddItemToObject(hello, "solvers", versions(worker));
    cJSON_AddItemToObject(hello, "operators", operator_names(worker->setup->registry));
    g_autoptr(cJSON) reply = NULL;
    enum link_status status = link_insist(worker->setup->link, MESSAGE_HELLO, hello, &reply, error);
    worker->steadiness.fleet_ms = json_number(reply, "probe_ms");
    return status != LINK_REFUSED;
}

/* The device would be idle while the coordinator commits one job and hands out the next. */
static void prepare_for_next(const struct worker *worker)
{
    g_autofree char *key = worker->preview ? preview_next_key(worker->preview) : NULL;
    struct problem problem;
    struct shoal_error later;
    const struct shoal_operator *operation =
        key ? registry_read_key(worker->tools.registry, key, &problem, &later) : NULL;
    if (operation)
        measurer_set_problem(worker->tools.measurer, operation, &problem);
}

static enum link_status measure(struct worker *worker, const struct assignment *assignment, cJSON **next,
                                struct shoal_error *error)
{
    g_autoptr(cJSON) request = NULL;
    struct shoal_error sickness;
    enum message_type type = MESSAGE_FINISH;
    if (worker->sharer)
        measurer_vacate(worker->sharer->tools.measurer);
    worker->sick = worker->driver ? !miopen_job_run(worker->driver, assignment, &request, &sickness)
                                  : !job_run(&worker->tools, assignment, &request, &sickness);
    if (!worker->sick) {
        cJSON_AddBoolToObject(request, "next", !stop_asked(worker->tools.stop) && !turn_is_wanted(worker->turn));
        prepare_for_next(worker);
    } else {
        log_warning("%s hands its job back: %s", worker->facts.name, sickness.text);
        request = lease_message(assignment->lease, type = MESSAGE_SICK);
        json_add_text(request, "cause", sickness.text);
    }
    enum link_status status = request ? lease_end(assignment->lease, type, request, next, error) : LINK_ANSWERED;
    if (lease_is_lost(assignment->lease)) {
        log_info("%s: the job was taken back, or its lease ran out", json_text(assignment->job, "key"));
        g_hash_table_remove_all(worker->tools.uploaded);
    } else if (request && type == MESSAGE_FINISH && status == LINK_ANSWERED) {
        log_debug("job %s is acknowledged, under lease %s", json_text(request, "job"), json_text(request, "token"));
    }
    return status;
}

/* `*next` becomes the job that the end of this one brought, if any. Fails when the coordinator refuses the agent. */
static bool work_on(struct worker *worker, const cJSON *job, cJSON **next, struct shoal_error *error)
{
    log_debug("%s: claimed, for campaign %s", json_text(job, "key"), json_text(job, "campaign"));
    g_autoptr(cJSON) history = cJSON_CreateArray();
    const struct foresight foresight = worker->preview ? preview_follow(worker->preview, job) : (struct foresight){0};
    const struct assignment assignment = {job, history, foresight,
                                          lease_new(worker->setup->link, worker->id, job, worker->measuring)};
    enum link_status status = facts_fetch(worker->setup->link, link_insist, worker->id, job, history, error);
    if (status == LINK_ANSWERED && !is_builder(worker))
        status = measure(worker, &assignment, next, error);
    else if (status == LINK_ANSWERED)
        build_run(&worker->tools, &worker->facts.toolchain, &assignment);
    cJSON_Delete(foresight.neighbours);
    return lease_free(assignment.lease, error) && status != LINK_REFUSED;
}

/* Takes the job. */
static bool work_from(struct worker *worker, cJSON *job, struct shoal_error *error)
{
    bool able = true;
    while (job) {
        g_autoptr(cJSON) current = g_steal_pointer(&job);
        able = stop_asked(worker->tools.stop) || work_on(worker, current, &job, error);
        if (!able)
            g_clear_pointer(&job, cJSON_Delete);
    }
    return able;
}

/* A claim that waited for a job would keep the turn meanwhile. */
static enum link_status claim(struct worker *worker, bool busy, cJSON **reply, struct shoal_error *error)
{
    g_autoptr(cJSON) request = message_new(MESSAGE_CLAIM, worker->id);
    cJSON_AddBoolToObject(request, "wait", !worker->setup->exit_when_idle && !worker->turn);
    cJSON_AddBoolToObject(request, "busy", busy);
    return link_insist(worker->setup->link, MESSAGE_CLAIM, request, reply, error);
}

static bool work(struct worker *worker, struct shoal_error *error)
{
    bool exits = worker->setup->exit_when_idle;
    bool resting = false;
    for (int empty_claims = 0; !stop_asked(worker->tools.stop);) {
        g_autoptr(cJSON) reply = NULL;
        bool busy = !turn_take(worker->turn, worker, turn_wait_ms);
        enum link_status status = claim(worker, busy, &reply, error);
        if (status != LINK_ANSWERED)
            return status != LINK_REFUSED;
        if (json_flag(reply, "drained")) {
            log_info("%s is drained", is_builder(worker) ? worker->facts.toolchain.target.name : worker->facts.name);
            break;
        }
        /* An allocation that a scheduler has made is not kept for a device that cannot use it. Failed jobs alone may be
         * the fault of their campaign. */
        if (json_get(reply, "quarantine") && exits && worker->sick)
            return shoal_fail(error, "it is quarantined: %s", json_text(reply, "quarantine"));
        if (json_get(reply, "quarantine") && !resting)
            log_warning("%s is quarantined for now: %s", worker->facts.name, json_text(reply, "quarantine"));
        resting = json_get(reply, "quarantine");
        if (json_get(reply, "job")) {
            empty_claims = 0;
            if (!work_from(worker, cJSON_DetachItemFromObjectCaseSensitive(reply, "job"), error))
                return false;
            turn_give_up(worker->turn, worker);
            continue;
        }
        if (!busy)
            turn_give_up(worker->turn, worker);
        if (!json_flag(reply, "known") && !worker_greet(worker, error))
            return false;
        if (json_flag(reply, "idle") && exits)
            break;
        stop_wait(worker->tools.stop, busy ? 0 : retry_delay_ms(&no_work, empty_claims));
        empty_claims = exits || worker->turn ? MIN(empty_claims + 1, 20) : 0;
    }
    return true;
}

bool worker_run(struct worker *worker, struct shoal_error *error)
{
    if (worker->tools.previews)
        worker->preview = preview_new(&worker->tools, &worker->facts.toolchain);
    bool worked =
        work(worker, error) || fail_within(error, "%s", is_builder(worker) ? "the builder" : worker->facts.name);
    turn_give_up(worker->turn, worker);
    g_clear_pointer(&worker->preview, preview_free);
    g_autoptr(cJSON) goodbye = message_new(MESSAGE_GOODBYE, worker->id);
    struct shoal_error unheard;
    if (link_ask(worker->setup->link, MESSAGE_GOODBYE, goodbye, NULL, &unheard) != LINK_ANSWERED)
        log_debug("leaving unheard: %s", unheard.text);
    return worked;
}
