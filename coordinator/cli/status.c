/* shoal status and wait */
#include "coordinator/cli/live_view.h"
#include "coordinator/cli/output.h"
#include "coordinator/cli/pins.h"
#include "coordinator/cli/status_text.h"
#include "coordinator/cli/summary.h"
#include "coordinator/cli/watch.h"
#include "coordinator/store/campaigns.h"

static struct table *new_status_table(void)
{
    static const char *const headings[] = {"campaign",     "state",   ">total",     ">queued", ">running", ">done",
                                           ">unsupported", ">failed", ">cancelled", ">trials", ">ETA",     NULL};
    return table_new(headings);
}

static void add_status(struct table *table, const cJSON *status)
{
    const cJSON *count = NULL;
    g_autofree char *eta = duration_text(json_number(status, "eta_s"));
    table_cell(table, "%s", json_text(status, "name"));
    table_cell(table, "%s", json_text(status, "state"));
    cJSON_ArrayForEach (count, json_get(status, "jobs"))
        table_cell(table, "%.0f", cJSON_GetNumberValue(count));
    table_cell(table, "%.0f", json_number(status, "trials"));
    table_cell(table, "%s", json_get(status, "eta_s") && !campaign_has_ended(status) ? eta : "-");
}

static void print_obstacle(const cJSON *status, const cJSON *target, bool named)
{
    g_autofree char *obstacle = obstacle_text(target);
    if (obstacle && named)
        print_line("%s on %s: %s", json_text(status, "name"), json_text(target, "target"), obstacle);
    else if (obstacle)
        print_line("  %s", obstacle);
}

static void print_stall(const cJSON *status)
{
    g_autofree char *stall = stall_text(status);
    if (stall)
        print_line("%s: %s; shoal agents shows who has its jobs", json_text(status, "name"), stall);
}

static bool print_status(const struct invocation *invocation, const cJSON *status, struct shoal_error *error)
{
    if (invocation->options->json) {
        print_json(status);
        return true;
    }
    struct table *table = new_status_table();
    add_status(table, status);
    table_finish(table);
    putchar('\n');
    const cJSON *target = NULL;
    cJSON_ArrayForEach (target, json_get(status, "targets")) {
        g_autofree char *pins = pins_summary(target);
        print_line("%s: %s", json_text(target, "target"), pins);
        print_obstacle(status, target, false);
    }
    print_stall(status);
    if (json_get(status, "max_workspace"))
        print_line("Only configs with a workspace of at most %.0f bytes", json_number(status, "max_workspace"));
    if (json_flag(status, "deterministic"))
        print_line("Only deterministic configs");
    if (g_str_equal(json_text(status, "cache_mode"), "cold"))
        print_line("Timed with a cold cache");
    if (json_number(status, "reused_results") > 0)
        print_line("Results reused from other campaigns: %.0f", json_number(status, "reused_results"));
    g_autofree char *pace = pace_text(status);
    if (json_get(status, "trials_per_s"))
        print_line("So far: %s", pace);
    if (json_get(status, "speedup"))
        print_line("Gain: the tuned problems run %.2f times as fast as with the defaults",
                   json_number(status, "speedup"));
    return summary_print_failures(invocation->store, status, error) &&
           summary_print_unsolved(invocation->store, status, error);
}

static bool print_all(const struct invocation *invocation, struct shoal_error *error)
{
    g_autoptr(cJSON) campaigns = campaigns_list(invocation->store, error);
    if (!campaigns)
        return false;
    if (invocation->options->json) {
        print_json(campaigns);
        return true;
    }
    struct table *table = new_status_table();
    const cJSON *status = NULL;
    cJSON_ArrayForEach (status, campaigns)
        add_status(table, status);
    table_finish(table);
    const cJSON *target = NULL;
    cJSON_ArrayForEach (status, campaigns) {
        cJSON_ArrayForEach (target, json_get(status, "targets"))
            print_obstacle(status, target, true);
        print_stall(status);
    }
    return true;
}

bool command_status(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const char *name = options->arguments ? options->arguments[0] : NULL;
    if (options->watch && !live_view_run(invocation, name, error))
        return false;
    if (!name)
        return print_all(invocation, error);
    g_autoptr(cJSON) status = campaigns_status(invocation->store, name, error);
    return status && print_status(invocation, status, error);
}

bool command_wait(const struct invocation *invocation, struct shoal_error *error)
{
    g_autoptr(cJSON) status = watch_campaign(invocation, invocation->options->arguments[0], NULL, NULL, error);
    return status && print_status(invocation, status, error) && watch_verdict(status, error);
}
