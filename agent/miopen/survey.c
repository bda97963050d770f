#include "agent/miopen/survey.h"

#include "core/log.h"
#include "perfdb/miopen_names.h"

#include <math.h>
#include <sys/wait.h>

enum {
    LONGEST_PARAMS = 2048,
    EVERY_ALGORITHM = (1 << ALGORITHMS) - 1,
    LAST_STATUS_OF_BAD_VALUES = 3, /* 1 is the driver's own, and 2 and 3 are MIOpen's */
};

bool survey_take_record(struct inquiry *inquiry, const struct run *run)
{
    const struct perfdb *found = run->found;
    size_t first = perfdb_find(found, inquiry->key);
    bool listed = first < found->entries->len;
    if (!listed && first > 0 && !inquiry->unsupported)
        inquiry->unsupported =
            g_strdup_printf("the driver takes its command for another problem, %.400s", perfdb_entry(found, 0)->key);
    for (size_t i = first, end = listed ? perfdb_record_end(found, first) : 0; i < end; i++) {
        const struct perfdb_entry *entry = perfdb_entry(found, i);
        struct contender *contender = inquiry_contender(inquiry, entry->solver);
        if (!contender || miopen_algorithm_direction(entry->algorithm) != miopen_key_direction(inquiry->key) ||
            entry->workspace > G_MAXINT64)
            continue;
        g_free(contender->algorithm);
        contender->algorithm = g_strdup(entry->algorithm);
        contender->workspace = entry->workspace;
        if (contender->find_ms == 0 && entry->time_ms > 0 && isfinite(entry->time_ms))
            contender->find_ms = entry->time_ms;
    }
    for (guint i = 0; listed && i < run->transcript->evaluations->len; i++) {
        const struct evaluation *evaluation = &g_array_index(run->transcript->evaluations, struct evaluation, i);
        struct contender *contender = inquiry_contender(inquiry, evaluation->solver);
        if (contender && contender->find_ms == 0)
            contender->find_ms = evaluation->ms;
    }
    return listed;
}

/* A solver may tune another on a problem of its own making, so the job's perf key goes before any other. */
static void take_params(struct inquiry *inquiry, const struct run *run)
{
    char own[SHOAL_KEY_SIZE] = "";
    miopen_perf_key_of(inquiry->key, own);
    bool has_own = perfdb_find(run->params, own) < run->params->entries->len;
    for (guint i = 0; i < run->params->entries->len; i++) {
        const struct perfdb_entry *entry = perfdb_entry(run->params, i);
        struct contender *contender =
            !has_own || g_str_equal(entry->key, own) ? inquiry_contender(inquiry, entry->solver) : NULL;
        if (!contender || contender->params)
            continue;
        if (strlen(entry->config) > LONGEST_PARAMS || !g_str_is_ascii(entry->config)) {
            contender_rule_out(contender, "its params are not ASCII, or have more than %d characters", LONGEST_PARAMS);
            continue;
        }
        contender->params = g_strdup(entry->config);
        contender->perf_key = g_strdup(entry->key);
        inquiry->params_format = run->params_format;
    }
}

static void note_failure(struct inquiry *inquiry, const char *solver, enum outcome outcome, const char *message)
{
    inquiry_add_trial(inquiry, solver, NULL, outcome, 0, message);
    if (!inquiry->failure)
        inquiry->failure = g_strdup(message);
}

/* MIOpen says that a search among no configs has failed, too. A Find may still list the solver, with its defaults. */
static void take_searches(struct inquiry *inquiry, const struct run *run)
{
    for (guint i = 0; i < run->transcript->searches->len; i++) {
        const struct solver_search *search = run->transcript->searches->pdata[i];
        struct contender *contender = inquiry_contender(inquiry, search->solver);
        if (!contender)
            continue;
        contender->configs = search->done;
        contender->search_ms = search->best_ms;
        contender->empty_space = search->total == 0;
        if (!*search->failure || contender->empty_space)
            continue;
        note_failure(inquiry, search->solver, OUTCOME_LAUNCH_ERROR, search->failure);
        if (!contender->algorithm)
            contender_rule_out(contender, "%s", search->failure);
    }
}

/* Output that was wrong once is not forgiven for being right the next time. */
static void take_winner(struct inquiry *inquiry, const struct run *run)
{
    struct shoal_error message;
    struct contender *winner = inquiry_contender(inquiry, run->transcript->solution);
    if (!run->transcript->timed || run_verdict(run, &message) != OUTCOME_WRONG_OUTPUT || (winner && winner->reason))
        return;
    if (!inquiry->failure)
        inquiry->failure = g_strdup(message.text);
    if (winner) {
        inquiry_add_trial(inquiry, winner->solver, winner->params, OUTCOME_WRONG_OUTPUT, 0, message.text);
        contender_rule_out(winner, "as the Find's winner, it ended in wrong_output: %s", message.text);
    }
}

/* Some drivers do not know these, and then exit with 0 and do nothing. */
static const char *novelty(const struct inquiry *inquiry)
{
    if (g_str_has_suffix(inquiry->command[0], "fp8"))
        return inquiry->command[0];
    return g_strv_contains((const char *const *)inquiry->command, "--math_type") ? "--math_type" : NULL;
}

/* Of a run that compared nothing. Returns whether that is a failure. */
static bool take_breakdown(struct inquiry *inquiry, const struct run *run)
{
    struct shoal_error message;
    enum outcome outcome = run_verdict(run, &message);
    const struct solver_search *search = transcript_last_search(run->transcript);
    int status = outcome == OUTCOME_LAUNCH_ERROR ? WEXITSTATUS(run->ending.status) : -1;
    if (status >= 0 && run->transcript->no_solver)
        return false;
    if (status == 0 && !search && !*run->named.version && novelty(inquiry)) {
        if (!inquiry->unsupported)
            inquiry->unsupported = g_strdup_printf("this driver does not take %s: %s", novelty(inquiry), message.text);
        return false;
    }
    struct contender *culprit = search && !search->ended ? inquiry_contender(inquiry, search->solver) : NULL;
    if (culprit)
        contender_rule_out(culprit, "in its search, %s", message.text);
    g_clear_pointer(&inquiry->failure, g_free);
    note_failure(inquiry, culprit ? culprit->solver : MESSAGE_MIOPEN, outcome, message.text);
    inquiry->suspect = inquiry->suspect || status > LAST_STATUS_OF_BAD_VALUES;
    return true;
}

/* A Find with the params so far, and no search. */
static bool compare(struct inquiry *inquiry, const char *solvers, unsigned without)
{
    g_autoptr(run_t) run = inquiry_run(inquiry, (struct errand){.solvers = solvers, .without = without});
    if (run)
        take_winner(inquiry, run);
    return run && (survey_take_record(inquiry, run) || run->transcript->timed);
}

static bool has_something_to_compare(const struct inquiry *inquiry)
{
    for (guint i = 0; i < inquiry->contenders->len; i++) {
        const struct contender *contender = inquiry->contenders->pdata[i];
        if (!contender->algorithm && (contender->params || contender->empty_space))
            return true;
    }
    return false;
}

/* MIOpen writes no record if it skipped any solver for lack of workspace, and then each algorithm is asked apart. A
 * search that broke down has left the params of the solvers before it. */
static bool explore(struct inquiry *inquiry, const char *solvers, unsigned without)
{
    bool searches = !g_str_equal(json_text(inquiry->job, "search"), "none");
    g_autoptr(run_t) run =
        inquiry_run(inquiry, (struct errand){.searches = searches, .solvers = solvers, .without = without});
    if (!run)
        return false;
    bool listed = survey_take_record(inquiry, run);
    take_params(inquiry, run);
    take_searches(inquiry, run);
    take_winner(inquiry, run);
    if (listed || inquiry->unsupported)
        return listed;
    if (run->transcript->timed) {
        for (unsigned algorithm = 1; algorithm < EVERY_ALGORITHM; algorithm <<= 1)
            if (!(algorithm & without))
                compare(inquiry, solvers, EVERY_ALGORITHM & ~algorithm);
        return true;
    }
    inquiry->cut_short = take_breakdown(inquiry, run) || inquiry->cut_short;
    return has_something_to_compare(inquiry) && compare(inquiry, solvers, without);
}

/* Where this solver applies, a Find that names no solver usually looks at no other algorithm. */
static bool winograd_hid_others(const struct inquiry *inquiry)
{
    bool applies = false;
    for (guint i = 0; i < inquiry->contenders->len; i++) {
        const struct contender *contender = inquiry->contenders->pdata[i];
        applies = applies || g_str_equal(contender->solver, "ConvBinWinograd3x3U");
        if (contender->params && contender->algorithm && !g_str_has_suffix(contender->algorithm, "Winograd"))
            return false;
    }
    return applies;
}

bool survey_run(struct inquiry *inquiry)
{
    g_autoptr(GString) named = g_string_new(NULL);
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, json_get(inquiry->job, "solvers"))
        g_string_append_printf(named, "%s%s", named->len > 0 ? ";" : "", name->valuestring);
    if (!explore(inquiry, named->len > 0 ? named->str : NULL, 0))
        return false;
    if (named->len == 0 && winograd_hid_others(inquiry))
        explore(inquiry, NULL, 1U << ALGORITHM_WINOGRAD);
    /* A solver that was asked for gets its run, or a reason. */
    cJSON_ArrayForEach (name, json_get(inquiry->job, "solvers"))
        inquiry_contender(inquiry, name->valuestring);
    if (inquiry->cut_short)
        log_warning("%s: the search was cut short, so some solvers are not tuned: %s", inquiry->key, inquiry->failure);
    return true;
}
