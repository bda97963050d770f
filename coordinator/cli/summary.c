#include "coordinator/cli/summary.h"

#include "coordinator/cli/output.h"
#include "coordinator/store/campaigns.h"
#include "core/log.h"

struct figures {
    double default_ms, best_ms, flop;
};

static void add_figures(struct table *table, const struct figures *figures)
{
    table_figure(table, figures->default_ms);
    table_figure(table, figures->best_ms);
    if (figures->default_ms > 0)
        table_cell(table, "%.2fx", figures->default_ms / figures->best_ms);
    else
        table_cell(table, "-");
    table_figure(table, figures->flop / figures->best_ms / 1e9);
}

/* What the problem takes without tuning: the fastest of its solvers' defaults, or 0 if none has a time. */
static double untuned_ms(const cJSON *best)
{
    double least = json_number(best, "default_ms");
    for (const cJSON *other = best->next; other && !json_flag(other, "best"); other = other->next) {
        double ms = json_number(other, "default_ms");
        least = ms > 0 && (least == 0 || ms < least) ? ms : least;
    }
    return least;
}

static void add_solver(struct table *table, const cJSON *result, bool best_only)
{
    table_cell(table, "%s", json_text(result, "solver"));
    if (!best_only) {
        table_cell(table, "%.0f", json_number(result, "workspace"));
        table_cell(table, "%s",
                   !json_get(result, "deterministic")   ? "-"
                   : json_flag(result, "deterministic") ? "yes"
                                                        : "no");
    }
    add_figures(table, &(struct figures){best_only ? untuned_ms(result) : json_number(result, "default_ms"),
                                         json_number(result, "time_ms"), json_number(result, "flop")});
    const char *mark = json_flag(result, "disturbed") ? "! " : "";
    if (json_get(result, "spread"))
        table_cell(table, "%s%.1f%%", mark, 100 * json_number(result, "spread"));
    else
        table_cell(table, "%s-", mark);
}

static void add_blanks(struct table *table, int count)
{
    for (int i = 0; i < count; i++)
        table_cell(table, "%s", "");
}

/* Returns the first result of the next target. A problem's results follow each other, from the best on. */
static const cJSON *print_target(const cJSON *result, bool best_only)
{
    static const char *const brief[] = {"problem",   ">count",   "solver",  ">default ms", ">best ms",
                                        ">speed-up", ">TFLOP/s", ">spread", NULL};
    static const char *const full[] = {"problem",       ">count",      "solver",   ">workspace",
                                       "deterministic", ">default ms", ">best ms", ">speed-up",
                                       ">TFLOP/s",      ">spread",     NULL};
    const char *target = json_text(result, "target");
    struct figures total = {0};
    bool every_default = true;
    double count = 0;
    print_line("%s (%s)", target, json_text(result, "model"));
    struct table *table = table_new(best_only ? brief : full);
    for (; result && g_str_equal(json_text(result, "target"), target); result = result->next) {
        double occurrences = json_number(result, "occurrences");
        if (json_flag(result, "best")) {
            total.default_ms += occurrences * untuned_ms(result);
            total.best_ms += occurrences * json_number(result, "time_ms");
            total.flop += occurrences * json_number(result, "flop");
            every_default = every_default && untuned_ms(result) > 0;
            count += occurrences;
            table_cell(table, "%s", json_text(result, "key"));
            table_cell(table, "%.0f", occurrences);
        } else if (best_only) {
            continue;
        } else {
            add_blanks(table, 2);
        }
        add_solver(table, result, best_only);
    }
    total.default_ms = every_default ? total.default_ms : 0;
    table_cell(table, "total, weighted by count");
    table_cell(table, "%.0f", count);
    add_blanks(table, best_only ? 1 : 3);
    add_figures(table, &total);
    add_blanks(table, 1);
    table_finish(table);
    return result;
}

void summary_print_results(const cJSON *results, bool best_only)
{
    for (const cJSON *result = results->child; result;) {
        result = print_target(result, best_only);
        if (result)
            putchar('\n');
    }
    int disturbed = 0;
    for (const cJSON *result = results->child; result; result = result->next)
        disturbed += json_flag(result, "disturbed") && (!best_only || json_flag(result, "best"));
    if (disturbed > 0)
        log_warning("results marked ! were timed on a throttled or shared device: %d; a campaign of another name "
                    "measures them again",
                    disturbed);
}

bool summary_print_unsolved(struct store *store, const cJSON *status, struct shoal_error *error)
{
    const char *campaign = json_text(status, "name");
    const cJSON *counts = json_get(status, "jobs");
    g_autoptr(cJSON) jobs = campaigns_unsolved(store, campaign, error);
    if (!jobs || !jobs->child)
        return jobs != NULL;
    g_autofree char *quoted = g_shell_quote(campaign);
    putchar('\n');
    print_line("Without a result (shoal show %s KEY gives each solver's reason):", quoted);
    double more = json_number(counts, "unsupported") + json_number(counts, "failed") - cJSON_GetArraySize(jobs);
    for (const cJSON *job = jobs->child; job; job = job->next)
        print_line("  %s on %s, %s: %.300s", json_text(job, "key"), json_text(job, "target"), json_text(job, "state"),
                   json_text(job, "message"));
    if (more > 0)
        print_line("  and %.0f more", more);
    return true;
}
