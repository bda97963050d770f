/* shoal results and show */
#include "coordinator/store/results.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/entry_output.h"
#include "coordinator/cli/key_argument.h"
#include "coordinator/cli/output.h"
#include "coordinator/cli/summary.h"
#include "coordinator/store/entries.h"
#include "coordinator/store/sources.h"
#include "core/log.h"

/* An import or a release has no jobs, so its entries are all that there is to show. `key` may be NULL. */
static bool print_entries(const struct invocation *invocation, const cJSON *source, const char *key,
                          struct shoal_error *error)
{
    const struct options *options = invocation->options;
    g_autoptr(GPtrArray) dbs = g_ptr_array_new_with_free_func((GDestroyNotify)perfdb_free);
    size_t count = 0;
    for (const cJSON *target = json_get(source, "targets")->child; target; target = target->next) {
        if (options->target && !g_str_equal(options->target, target->valuestring))
            continue;
        struct perfdb *db = entries_load(invocation->store, source, target->valuestring, key, error);
        if (!db)
            return false;
        g_ptr_array_add(dbs, db);
        count += db->entries->len;
    }
    if (key && count == 0)
        return shoal_fail(error, "\"%s\" has no problem with the key %s", json_text(source, "name"), key);
    entries_print(dbs, options->json);
    return true;
}

bool command_results(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    g_autoptr(cJSON) source = sources_find(invocation->store, options->arguments[0], error);
    if (!source || !source_is(source, "campaign"))
        return source && print_entries(invocation, source, NULL, error);
    g_autoptr(cJSON) results = results_list(invocation->store, options->arguments[0], options->target, error);
    if (!results)
        return false;
    if (options->json)
        print_json(results);
    else if (results->child)
        summary_print_results(results, false);
    else
        log_info("%s has no results yet", options->arguments[0]);
    return true;
}

static void print_result(const cJSON *result)
{
    bool miopen = json_get(result, "algorithm");
    print_line("  %s: %.4g ms%s%s%s", json_text(result, "solver"), json_number(result, "time_ms"),
               *json_text(result, "config") ? " with " : "", json_text(result, "config"),
               json_flag(result, "best") ? " (best)" : "");
    if (json_get(result, "spread"))
        print_line("    spread: %.1f%%", 100 * json_number(result, "spread"));
    if (json_flag(result, "disturbed"))
        print_line("    disturbed: the device was throttled or shared, so the times may be too long");
    if (json_get(result, "default_ms"))
        print_line("    default: %.4g ms with %s", json_number(result, "default_ms"),
                   json_text(result, "default_config"));
    else if (!miopen)
        print_line("    default: failed, with %s", json_text(result, "default_config"));
    print_line("    %s, error %.2g, workspace %.0f bytes, %s, %s cache",
               json_flag(result, "verified") ? "verified" : "unverified", json_number(result, "error"),
               json_number(result, "workspace"),
               miopen                               ? json_text(result, "algorithm")
               : json_flag(result, "deterministic") ? "deterministic"
                                                    : "not deterministic",
               json_text(result, "cache_mode"));
    print_line("    solver version %s, compiler %s", json_text(result, "solver_version"),
               json_text(result, "compiler"));
    print_line("    agent %s, device %s (%s), driver %s", json_text(result, "agent"), json_text(result, "device"),
               json_text(result, "model"), json_text(result, "driver"));
    if (json_flag(result, "reused"))
        print_line("    reused: another campaign measured it, at %s", json_text(result, "measured_at"));
}

/* The table has the head of each message, and --json all of it. */
static void print_trials(const cJSON *trials)
{
    static const char *const headings[] = {">trial", "solver", "config", "outcome", ">ms", "message", NULL};
    struct table *table = table_new(headings);
    const cJSON *trial = NULL;
    cJSON_ArrayForEach (trial, trials) {
        table_cell(table, "%.0f", json_number(trial, "number"));
        table_cell(table, "%s", json_text(trial, "solver"));
        table_cell(table, "%s", json_text(trial, "config"));
        table_cell(table, "%s", json_text(trial, "outcome"));
        table_figure(table, json_number(trial, "time_ms"));
        table_cell(table, "%.240s", json_text(trial, "message"));
    }
    putchar('\n');
    table_finish(table);
}

static void print_job(const cJSON *job)
{
    const cJSON *item = NULL;
    putchar('\n');
    print_line("%s: %s%s%s", json_text(job, "target"), json_text(job, "state"), json_get(job, "message") ? ": " : "",
               json_text(job, "message"));
    cJSON_ArrayForEach (item, json_get(job, "results"))
        print_result(item);
    cJSON_ArrayForEach (item, json_get(job, "reasons"))
        print_line("  %s: no result: %s", json_text(item, "solver"), json_text(item, "reason"));
    if (cJSON_GetArraySize(json_get(job, "trials")) > 0)
        print_trials(json_get(job, "trials"));
}

bool command_show(const struct invocation *invocation, struct shoal_error *error)
{
    char *const *arguments = invocation->options->arguments;
    g_autofree char *key = key_argument(arguments[1]);
    g_autoptr(cJSON) source = sources_find(invocation->store, arguments[0], error);
    if (!source || !source_is(source, "campaign"))
        return source && print_entries(invocation, source, key, error);
    g_autoptr(cJSON) problem = results_show(invocation->store, arguments[0], key, error);
    if (!problem)
        return false;
    if (invocation->options->json) {
        print_json(problem);
        return true;
    }
    print_line("%s", key);
    const cJSON *job = NULL;
    cJSON_ArrayForEach (job, json_get(problem, "jobs"))
        print_job(job);
    return true;
}
