#include "agent/worker.h"

#include "core/error.h"
#include "core/log.h"
#include "core/retry.h"
#include "core/stop.h"

struct worker {
    const struct worker_setup *setup;
    struct job_tools tools;
    char *id;
};

static const struct retry_policy no_work = {.first_ms = 20, .longest_ms = 1000};

struct worker *worker_new(const struct worker_setup *setup, const char *device, struct shoal_error *error)
{
    struct measurer *measurer = measurer_new(setup->children, setup->pool, device, setup->trial_timeout_s, error);
    if (!measurer)
        return NULL;
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){
        .setup = setup,
        .tools = {setup->registry, setup->pool, measurer, setup->children->stop},
        .id = g_uuid_string_random(),
    };
    const struct device_facts *facts = measurer_facts(measurer);
    log_info("%s is %s: %s, with %s", device, facts->toolchain.target.name, facts->model, facts->toolchain.compiler);
    return worker;
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    measurer_free(worker->tools.measurer);
    g_free(worker->id);
    g_free(worker);
}

bool worker_greet(struct worker *worker, struct shoal_error *error)
{
    const struct device_facts *facts = measurer_facts(worker->tools.measurer);
    g_autoptr(cJSON) hello = message_new(MESSAGE_HELLO, worker->id);
    json_add_text(hello, "name", worker->setup->name);
    json_add_text(hello, "device", facts->name);
    json_add_text(hello, "target", facts->toolchain.target.name);
    json_add_text(hello, "model", facts->model);
    json_add_text(hello, "driver", facts->driver);
    json_add_text(hello, "compiler", facts->toolchain.compiler);
    cJSON_AddItemToObject(hello, "solvers", registry_versions(worker->setup->registry));
    cJSON_AddItemToObject(hello, "operators", registry_operators(worker->setup->registry));
    return link_insist(worker->setup->link, MESSAGE_HELLO, hello, NULL, error) != LINK_REFUSED;
}

static bool work_on(struct worker *worker, const cJSON *job, struct shoal_error *error)
{
    struct lease *lease = lease_new(worker->setup->link, worker->id, job);
    g_autoptr(cJSON) finish = NULL;
    log_debug("%s: claimed, for campaign %s", json_text(job, "key"), json_text(job, "campaign"));
    bool able = job_run(&worker->tools, job, lease, &finish, error) &&
                (!finish || lease_finish(lease, finish, error) != LINK_REFUSED);
    if (lease_is_lost(lease))
        log_warning("%s: the lease ran out, so the job is another device's now", json_text(job, "key"));
    lease_free(lease);
    return able;
}

static bool work(struct worker *worker, struct shoal_error *error)
{
    g_autoptr(cJSON) claim = message_new(MESSAGE_CLAIM, worker->id);
    int empty_claims = 0;
    while (!stop_asked(worker->tools.stop)) {
        g_autoptr(cJSON) reply = NULL;
        enum link_status status = link_insist(worker->setup->link, MESSAGE_CLAIM, claim, &reply, error);
        if (status != LINK_ANSWERED)
            return status != LINK_REFUSED;
        if (json_get(reply, "job")) {
            empty_claims = 0;
            if (!work_on(worker, json_get(reply, "job"), error))
                return false;
            continue;
        }
        if (!json_flag(reply, "known") && !worker_greet(worker, error))
            return false;
        if (json_flag(reply, "idle") && worker->setup->exit_when_idle)
            break;
        stop_wait(worker->tools.stop, retry_delay_ms(&no_work, empty_claims));
        empty_claims = MIN(empty_claims + 1, 20);
    }
    return true;
}

bool worker_run(struct worker *worker, struct shoal_error *error)
{
    bool worked = work(worker, error) || fail_within(error, "%s", measurer_facts(worker->tools.measurer)->name);
    g_autoptr(cJSON) goodbye = message_new(MESSAGE_GOODBYE, worker->id);
    struct shoal_error unheard;
    if (link_ask(worker->setup->link, MESSAGE_GOODBYE, goodbye, NULL, &unheard) != LINK_ANSWERED)
        log_debug("leaving unheard: %s", unheard.text);
    return worked;
}
