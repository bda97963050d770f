#include "agent/miopen/solo.h"

#include "agent/miopen/survey.h"
#include "core/log.h"

#include <math.h>

enum {
    RECORD_SIZE = 4
};

static double known(double ms)
{
    return ms > 0 ? ms : INFINITY;
}

static int compare_contenders(const void *left, const void *right)
{
    const struct contender *a = *(struct contender *const *)left;
    const struct contender *b = *(struct contender *const *)right;
    const double times[][2] = {{a->time_ms, b->time_ms}, {a->find_ms, b->find_ms}, {a->search_ms, b->search_ms}};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (times[i][0] != times[i][1])
            return known(times[i][0]) < known(times[i][1]) ? -1 : 1;
    return strcmp(a->solver, b->solver);
}

/* Whether those that have passed so far, and are faster than `ms`, leave no place for the contender. */
static bool is_outrun(const struct inquiry *inquiry, const struct contender *contender, double ms)
{
    int faster = 0;
    bool needs_workspace = contender->algorithm && contender->workspace > 0;
    bool faster_without = false;
    for (guint i = 0; i < inquiry->contenders->len; i++) {
        const struct contender *other = inquiry->contenders->pdata[i];
        if (other != contender && !other->reason && other->time_ms > 0 && other->time_ms <= ms) {
            faster++;
            faster_without = faster_without || other->workspace == 0;
        }
    }
    return faster >= RECORD_SIZE && (needs_workspace || faster_without);
}

static void keep_to_workspace(const struct inquiry *inquiry, struct contender *contender)
{
    const char *most = json_text(inquiry->job, "max_workspace");
    if (*most && contender->workspace > g_ascii_strtoull(most, NULL, 10))
        contender_rule_out(contender, "--max-workspace %s leaves it out: it needs %" G_GUINT64_FORMAT " bytes", most,
                           contender->workspace);
}

static bool lists_only_others(const struct run *run, const char *solver)
{
    for (guint i = 0; i < run->found->entries->len; i++)
        if (g_str_equal(perfdb_entry(run->found, i)->solver, solver))
            return false;
    return run->found->entries->len > 0;
}

static enum outcome judge(const struct run *run, const struct contender *contender, struct shoal_error *message)
{
    const char *solution = run->transcript->solution;
    enum outcome outcome = run_verdict(run, message);
    if (outcome != OUTCOME_OK)
        return outcome;
    if (!*solution && lists_only_others(run, contender->solver))
        solution = perfdb_entry(run->found, 0)->solver;
    if (*solution && !g_str_equal(solution, contender->solver))
        shoal_error_set(message, "the driver ran %.200s in its place", solution);
    else if (!contender->algorithm)
        shoal_error_set(message, "the driver wrote no find-db entry for it, so its workspace is unknown");
    else
        return OUTCOME_OK;
    return OUTCOME_LAUNCH_ERROR;
}

/* A solver that nothing has shown to work here may simply not apply, and that is no failure. */
static void run_alone(struct inquiry *inquiry, struct contender *contender)
{
    struct shoal_error message;
    g_autoptr(run_t) run =
        inquiry_run(inquiry, (struct errand){.solvers = contender->solver, .collects_kernels = true});
    if (!run)
        return;
    if (!lists_only_others(run, contender->solver))
        survey_take_record(inquiry, run);
    enum outcome outcome = judge(run, contender, &message);
    if (outcome == OUTCOME_OK) {
        contender->time_ms = run->transcript->kernel_ms;
        contender->error = run->transcript->error;
        contender->kernels = g_steal_pointer(&run->kernels);
        inquiry_add_trial(inquiry, contender->solver, contender->params, outcome, contender->time_ms, NULL);
    } else if (outcome == OUTCOME_LAUNCH_ERROR && !contender->algorithm && !contender->params &&
               (contender->empty_space || run->transcript->no_solver)) {
        contender_rule_out(contender, contender->empty_space ? "it has no config to search" : "it does not apply");
    } else {
        inquiry_add_trial(inquiry, contender->solver, contender->params, outcome, 0, message.text);
        contender_rule_out(contender, "run alone, it ended in %s: %s", outcome_name(outcome), message.text);
        log_warning("%s: %s has no result: %s", inquiry->key, contender->solver, message.text);
        inquiry->cut_short = inquiry->cut_short || outcome == OUTCOME_TIMEOUT;
        if (!inquiry->failure)
            inquiry->failure =
                g_strdup_printf("no solver passed when run alone; %s: %s", contender->solver, message.text);
    }
}

/* Those with a Find time go in its order, and so are behind all before them. Of the others, only a search's time can
 * show that a run is not worth it. */
void solo_choose_record(struct inquiry *inquiry)
{
    static const char slower[] = "a record holds the four fastest, and the fastest that needs no workspace";
    GPtrArray *contenders = inquiry->contenders;
    g_ptr_array_sort(contenders, compare_contenders);
    for (guint i = 0; i < contenders->len; i++) {
        struct contender *contender = contenders->pdata[i];
        keep_to_workspace(inquiry, contender);
        if (is_outrun(inquiry, contender, contender->find_ms > 0 ? INFINITY : contender->search_ms))
            contender_rule_out(contender, slower);
        if (!contender->reason)
            run_alone(inquiry, contender);
        keep_to_workspace(inquiry, contender);
    }
    g_ptr_array_sort(contenders, compare_contenders);
    for (guint i = contenders->len; i-- > 0;) {
        struct contender *contender = contenders->pdata[i];
        if (is_outrun(inquiry, contender, contender->time_ms))
            contender_rule_out(contender, slower);
    }
}
