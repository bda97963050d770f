#include "agent/miopen/inquiry.h"

#include "core/clock.h"
#include "core/conv.h"
#include "core/log.h"
#include "core/problem.h"
#include "core/stop.h"

enum {
    MOST_STREAMED_TRIALS = 10000,
};

static const double least_patience_s = 30;
static const double most_patience_s = 600;
static const double slowest_rate = 2e9; /* operations a second; the driver's reference is no slower */
static const double searching_share = 0.9;
static const double usual_searches = 3;

/* MIOpen looks at its time limit only between configs, and may say nothing while it compiles or verifies. */
static double patience_s(const struct driver *driver, const cJSON *job, double limit_s)
{
    struct problem problem;
    struct shoal_error unread;
    double cost = problem_read(&conv_description, json_text(job, "key"), &problem, &unread)
                      ? conv_description.cost(problem.data)
                      : 0;
    return driver->patience_s > 0 ? driver->patience_s
                                  : CLAMP(10 * limit_s, least_patience_s, most_patience_s) + cost / slowest_rate;
}

static void free_contender(void *data)
{
    struct contender *contender = data;
    char *texts[] = {contender->solver, contender->params, contender->perf_key, contender->algorithm,
                     contender->reason};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    if (contender->kernels)
        perfdb_free(contender->kernels);
    g_free(contender);
}

struct inquiry inquiry_start(const struct driver *driver, const cJSON *job, struct lease *lease)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    const cJSON *word = NULL;
    cJSON_ArrayForEach (word, json_get(job, "command"))
        g_strv_builder_add(command, word->valuestring);
    return (struct inquiry){.driver = driver,
                            .job = job,
                            .lease = lease,
                            .key = json_text(job, "key"),
                            .command = g_strv_builder_end(command),
                            .began = g_get_monotonic_time(),
                            .contenders = g_ptr_array_new_with_free_func(free_contender)};
}

void inquiry_clear(struct inquiry *inquiry)
{
    g_strfreev(inquiry->command);
    g_ptr_array_unref(inquiry->contenders);
    g_free(inquiry->failure);
    g_free(inquiry->unsupported);
}

bool inquiry_goes_on(const struct inquiry *inquiry)
{
    return !inquiry->sick && !stop_asked(inquiry->driver->stop) && !lease_is_lost(inquiry->lease);
}

struct contender *inquiry_contender(struct inquiry *inquiry, const char *solver)
{
    for (guint i = 0; i < inquiry->contenders->len; i++)
        if (g_str_equal(((struct contender *)inquiry->contenders->pdata[i])->solver, solver))
            return inquiry->contenders->pdata[i];
    if (inquiry->contenders->len >= MOST_SOLVERS ||
        !g_regex_match_simple("^(?!.*[=;:])[A-Za-z][!-~]{0,199}\\z", solver, G_REGEX_RAW, 0))
        return NULL;
    struct contender *contender = g_new0(struct contender, 1);
    contender->solver = g_strdup(solver);
    g_ptr_array_add(inquiry->contenders, contender);
    return contender;
}

void contender_rule_out(struct contender *contender, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!contender->reason)
        contender->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void inquiry_add_trial(struct inquiry *inquiry, const char *solver, const char *params, enum outcome outcome, double ms,
                       const char *message)
{
    const char *config = params ? params : "";
    lease_add_trial(inquiry->lease, &(struct reported_trial){++inquiry->trials, solver, config, outcome, ms, message});
    log_debug("%s: %s %s: %s %.4g ms %s", inquiry->key, solver, config, outcome_name(outcome), ms,
              message ? message : "");
    inquiry->suspect =
        inquiry->suspect || outcome == OUTCOME_FAULT || outcome == OUTCOME_TIMEOUT || outcome == OUTCOME_WRONG_OUTPUT;
}

/* How many solvers will be searched is known only if they were named. */
static void hear(void *data, const struct transcript *transcript, unsigned news)
{
    struct inquiry *inquiry = data;
    const struct solver_search *search = transcript_last_search(transcript);
    if ((news & NEWS_CONFIG) && inquiry->trials < MOST_STREAMED_TRIALS)
        inquiry_add_trial(inquiry, search->solver, transcript->config.params, OUTCOME_OK, transcript->config.ms, NULL);
    if ((news & NEWS_STAGE) && search->done == 0)
        log_info("%s: MIOpen searches %s among %.0f configs", inquiry->key, search->solver, search->total);
    double searches = inquiry->searches + transcript->searches->len - 1 +
                      (search->ended ? 1 : MIN(1, search->done / MAX(search->total, 1)));
    int named = cJSON_GetArraySize(json_get(inquiry->job, "solvers"));
    double share = named > 0 ? MIN(1, searches / named) : searches / (searches + usual_searches);
    lease_set_progress(inquiry->lease, searching_share * share, seconds_since(inquiry->began));
}

static bool is_wanted(void *inquiry)
{
    return inquiry_goes_on(inquiry);
}

static struct perfdb *params_so_far(const struct inquiry *inquiry)
{
    struct perfdb *db = perfdb_new(inquiry->driver->target.name);
    for (guint i = 0; i < inquiry->contenders->len; i++) {
        const struct contender *contender = inquiry->contenders->pdata[i];
        struct perfdb_entry entry = PERFDB_EMPTY_ENTRY;
        entry.key = contender->perf_key;
        entry.solver = contender->solver;
        entry.config = contender->params;
        entry.miopen = true;
        if (contender->params)
            g_array_append_val(db->entries, entry);
    }
    perfdb_sort(db);
    return db;
}

/* Its results would go under the version that the agent announced. */
static bool check_unchanged(const struct driver *driver, const struct file_name *named, struct shoal_error *error)
{
    return !*named->version ||
           (g_str_equal(named->version, driver->version) && g_str_equal(named->target, driver->target.name)) ||
           shoal_fail(error, "%s is now MIOpen %s on %s, and was %s on %s: start the agent again", driver->path,
                      named->version, named->target, driver->version, driver->target.name);
}

struct run *inquiry_run(struct inquiry *inquiry, struct errand errand)
{
    if (!inquiry_goes_on(inquiry))
        return NULL;
    g_autoptr(perfdb_t) params = errand.searches ? NULL : params_so_far(inquiry);
    errand.command = inquiry->command;
    errand.params = params;
    errand.params_format = inquiry->params_format;
    errand.hear = hear;
    errand.is_wanted = is_wanted;
    errand.data = inquiry;
    if (errand.searches) {
        errand.budget = json_number(inquiry->job, "budget");
        errand.time_limit_s = json_number(inquiry->job, "time_limit_s");
    }
    double limit_s = errand.time_limit_s > 0 ? errand.time_limit_s : MESSAGE_MIOPEN_TIME_LIMIT_S;
    double patience = patience_s(inquiry->driver, inquiry->job, limit_s);
    errand.deadlines = (struct deadlines){2 * patience + (errand.searches ? limit_s : 0), patience};
    g_autoptr(run_t) run = run_driver(inquiry->driver, &errand, &inquiry->error);
    inquiry->sick = !run || !check_unchanged(inquiry->driver, &run->named, &inquiry->error);
    inquiry->searches += run ? run->transcript->searches->len : 0;
    return inquiry_goes_on(inquiry) ? g_steal_pointer(&run) : NULL;
}
