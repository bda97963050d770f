#include "coordinator/cli/summary.h"

#include "coordinator/cli/output.h"
#include "coordinator/cli/status_text.h"
#include "coordinator/store/failures.h"
#include "coordinator/store/sources.h"
#include "core/log.h"

enum {
    MOST_UNSOLVED = 50,
    MOST_CAUSES = 10,
    MOST_MESSAGE_LINES = 8,
};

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
    g_autoptr(cJSON) source = sources_find(store, campaign, error);
    const struct paging first = {.filter = "", .limit = MOST_UNSOLVED};
    g_autoptr(cJSON) page = source ? failures_unsolved(store, json_text(source, "id"), &first, error) : NULL;
    const cJSON *jobs = json_get(page, "rows");
    if (!jobs || !jobs->child)
        return jobs != NULL;
    g_autofree char *quoted = g_shell_quote(campaign);
    putchar('\n');
    print_line("Without a result (shoal show %s KEY gives each solver's reason):", quoted);
    double more = json_number(page, "total") - cJSON_GetArraySize(jobs);
    for (const cJSON *job = jobs->child; job; job = job->next)
        print_line("  %s on %s, %s: %.300s", json_text(job, "key"), json_text(job, "target"), json_text(job, "state"),
                   json_text(job, "message"));
    if (more > 0)
        print_line("  and %.0f more", more);
    return true;
}

static void print_failure(const cJSON *failure)
{
    g_autofree char *heading = failure_text(failure, json_text(failure, "cause"));
    putchar('\n');
    print_line("%s on %s", heading, json_text(failure, "target"));
    print_line("  The latest: %s of %s with %s, on %s", json_text(failure, "outcome"), json_text(failure, "key"),
               *json_text(failure, "config") ? json_text(failure, "config") : "no parameters",
               json_text(failure, "agent"));
    g_autofree char *message = g_strchomp(g_strdup(json_text(failure, "message")));
    g_auto(GStrv) lines = g_strsplit(message, "\n", MOST_MESSAGE_LINES + 1);
    for (int i = 0; lines[i]; i++)
        print_line("  | %s", i < MOST_MESSAGE_LINES ? lines[i] : "... (shoal show --json has all of it)");
    if (json_get(failure, "command"))
        print_line("  To run it again: %s", json_text(failure, "command"));
}

bool summary_print_failures(struct store *store, const cJSON *status, struct shoal_error *error)
{
    if (json_number(status, "failed_trials") == 0)
        return true;
    g_autoptr(cJSON) source = sources_find(store, json_text(status, "name"), error);
    g_autoptr(cJSON) failures = source ? failures_by_cause(store, json_text(source, "id"), error) : NULL;
    int count = 0;
    double others = json_number(status, "failed_trials");
    for (const cJSON *failure = failures ? failures->child : NULL; failure && count < MOST_CAUSES;
         failure = failure->next, count++) {
        print_failure(failure);
        others -= json_number(failure, "trials");
    }
    if (cJSON_GetArraySize(failures) > MOST_CAUSES)
        printf("\nOther causes account for %.0f more; shoal report lists them.\n", others);
    return failures != NULL;
}
