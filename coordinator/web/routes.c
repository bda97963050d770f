#include "coordinator/web/routes.h"

#include "coordinator/store/campaigns.h"
#include "coordinator/store/devices.h"
#include "coordinator/store/failures.h"
#include "coordinator/store/milestones.h"
#include "coordinator/store/results.h"
#include "coordinator/store/sources.h"
#include "coordinator/store/standings.h"
#include "coordinator/web/metrics.h"
#include "coordinator/web/rows.h"

#include <microhttpd.h>

struct asking {
    struct store *store;
    const struct question *question;
    const struct paging *paging;
    const char *const *fields;
    const cJSON *campaign; /* as a source, if the path names one */
};

static cJSON *read_campaigns(const struct asking *asking, struct shoal_error *error)
{
    return rows_page_of_json(campaigns_list(asking->store, error), true, asking->fields, asking->paging);
}

static cJSON *read_status(const struct asking *asking, struct shoal_error *error)
{
    return campaigns_status(asking->store, json_text(asking->campaign, "name"), error);
}

static cJSON *read_progress(const struct asking *asking, struct shoal_error *error)
{
    return milestones_list(asking->store, json_text(asking->campaign, "id"), error);
}

static cJSON *read_speedups(const struct asking *asking, struct shoal_error *error)
{
    g_autoptr(cJSON) gain = standings_gain(asking->store, asking->campaign, error);
    return cJSON_DetachItemFromObjectCaseSensitive(gain, "bins");
}

static cJSON *read_problems(const struct asking *asking, struct shoal_error *error)
{
    return standings_page(asking->store, asking->campaign, asking->paging, error);
}

static cJSON *read_problem(const struct asking *asking, struct shoal_error *error)
{
    return results_show(asking->store, json_text(asking->campaign, "name"), asking->question->path[4], error);
}

static cJSON *read_trials(const struct asking *asking, struct shoal_error *error)
{
    char *const *path = asking->question->path;
    return results_trials(asking->store, asking->campaign, path[4], path[6], asking->paging, error);
}

static cJSON *read_failures(const struct asking *asking, struct shoal_error *error)
{
    return rows_page_of_json(failures_by_cause(asking->store, json_text(asking->campaign, "id"), error), false,
                             asking->fields, asking->paging);
}

static cJSON *read_unsolved(const struct asking *asking, struct shoal_error *error)
{
    return failures_unsolved(asking->store, json_text(asking->campaign, "id"), asking->paging, error);
}

static cJSON *read_fleet(const struct asking *asking, struct shoal_error *error)
{
    cJSON *devices = devices_list(asking->store, error);
    if (!devices)
        return NULL;
    cJSON *states = devices_by_state(devices);
    cJSON *page = rows_page_of_json(devices, false, asking->fields, asking->paging);
    cJSON_AddItemToObject(page, "states", states);
    return page;
}

static cJSON *read_sources(const struct asking *asking, struct shoal_error *error)
{
    return rows_page_of_json(sources_list(asking->store, error), true, asking->fields, asking->paging);
}

/* A table is sorted by one of its fields, so no other text of a client's becomes SQL. */
// clang-format off
static const struct route {
    const char *path;
    cJSON *(*read)(const struct asking *asking, struct shoal_error *error);
    const char *fields[16];
} routes[] = {
    {"api/campaigns", read_campaigns,
     {"name", "state", "progress", "eta_s", "speedup", "trials", "failed_trials", "priority", "created_at"}},
    {"api/campaigns/*", read_status, {0}},
    {"api/campaigns/*/progress", read_progress, {0}},
    {"api/campaigns/*/speedups", read_speedups, {0}},
    {"api/campaigns/*/problems", read_problems,
     {"key", "target", "solver", "occurrences", "time_ms", "default_ms", "speedup", "total_ms"}},
    {"api/campaigns/*/problems/*", read_problem, {0}},
    {"api/campaigns/*/problems/*/trials/*", read_trials,
     {"number", "solver", "config", "outcome", "time_ms", "message", "agent"}},
    {"api/campaigns/*/failures", read_failures,
     {"trials", "cause", "outcome", "solver", "target", "last_at", "key", "agent", "message"}},
    {"api/campaigns/*/unsolved", read_unsolved, {"target", "state", "message"}},
    {"api/fleet", read_fleet,
     {"name", "device", "target", "model", "engine", "state", "cause", "campaign", "key", "job_s", "silent_s",
      "measuring", "failed_trials", "setbacks"}},
    {"api/sources", read_sources, {"name", "kind", "created_at"}},
};
// clang-format on

static struct response respond(struct store *store, const struct route *route, const struct question *question)
{
    struct shoal_error error;
    if (route->fields[0] && !question_check_sort(question, route->fields, &error))
        return response_error(MHD_HTTP_BAD_REQUEST, "%s", error.text);
    const char *name = question->path[2];
    g_autoptr(cJSON) source = name ? sources_find(store, name, &error) : NULL;
    if (name && !store_has_failed(store) && !source_is(source, "campaign"))
        campaigns_fail_absent(name, &error);
    const struct asking asking = {store, question, &question->paging, route->fields, source};
    g_autoptr(cJSON) value = !name || source_is(source, "campaign") ? route->read(&asking, &error) : NULL;
    return value ? response_json(MHD_HTTP_OK, value) : response_failure(store, &error);
}

struct response routes_respond(struct store *store, const struct question *question)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
        if (question_matches(question, routes[i].path))
            return respond(store, &routes[i], question);
    if (!question_matches(question, "metrics"))
        return response_error(MHD_HTTP_NOT_FOUND, "there is no such route");
    struct shoal_error error;
    char *text = metrics_text(store, &error);
    return text ? response_text(MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", text)
                : response_failure(store, &error);
}
