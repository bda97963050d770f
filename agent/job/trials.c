#include "agent/job/trials.h"

#include "core/log.h"

enum {
    SAMPLES = 3,

    PROGRESS_EVERY_S = 5,
    FINALS_IN_TRIALS = 8, /* about what the final comparison costs */
};

struct progress {
    size_t total;
    double best_ms;   /* 0 until a trial succeeds */
    double earlier_s; /* spent under earlier leases */
    bool telling;     /* a trial has worked under this lease, so the next can go on from its trials */
    gint64 began, logged;
};

static double seconds_since(gint64 time)
{
    return (double)(g_get_monotonic_time() - time) / G_USEC_PER_SEC;
}

static void tell_progress(const struct tuning *tuning, struct progress *progress, double time_limit_s)
{
    double elapsed = seconds_since(progress->began);
    double left = elapsed / tuning->done * (double)(progress->total - (size_t)tuning->done);
    if (time_limit_s > 0)
        left = CLAMP(time_limit_s - progress->earlier_s - elapsed, 0, left);
    /* The final comparison is still to come. */
    lease_set_progress(tuning->lease, elapsed / (elapsed + left + elapsed / tuning->done * FINALS_IN_TRIALS),
                       progress->earlier_s + (progress->telling ? elapsed : 0));
    if (seconds_since(progress->logged) < PROGRESS_EVERY_S)
        return;
    progress->logged = g_get_monotonic_time();
    g_autofree char *best = progress->best_ms > 0 ? g_strdup_printf("%.4g ms", progress->best_ms) : g_strdup("none");
    log_info("%s: %d/%d/%zu trials done/failed/total, best so far %s, ETA %.0f s", tuning->key, tuning->done,
             tuning->failed, progress->total, best, left);
}

static void compile_ahead(struct tuning *tuning, struct search *search, guint up_to)
{
    struct proposal proposal;
    while (tuning->candidates->len < up_to && search_next(search, &proposal))
        tuning_compile(tuning, tuning_add_candidate(tuning, &proposal));
}

static void wait_for_compilers(const struct tuning *tuning, guint from)
{
    for (guint i = from; i < tuning->candidates->len; i++) {
        const struct candidate *candidate = tuning->candidates->pdata[i];
        GBytes *code = NULL;
        struct shoal_error later;
        compilation_wait(candidate->compilation, &code, &later);
    }
}

/* A GPU is timed while the compilers work. A CPU would be slowed by them, so there the two take turns. */
static void keep_pool_full(struct tuning *tuning, struct search *search, guint next)
{
    guint ahead = (guint)pool_depth(tuning->tools->pool);
    if (tuning->toolchain->target.kind != SHOAL_CPU) {
        compile_ahead(tuning, search, next + ahead);
    } else if (next == tuning->candidates->len) {
        compile_ahead(tuning, search, next + ahead);
        wait_for_compilers(tuning, next);
    }
}

static void note_time(struct progress *progress, const struct candidate *candidate)
{
    if (candidate->outcome == OUTCOME_OK && (progress->best_ms == 0 || candidate->time_ms < progress->best_ms))
        progress->best_ms = candidate->time_ms;
}

void trials_run(struct tuning *tuning, struct search *search)
{
    gint64 now = g_get_monotonic_time();
    double time_limit_s = json_number(tuning->job, "time_limit_s");
    struct progress progress = {
        .total = search_left(search), .earlier_s = json_number(tuning->job, "searched_s"), .began = now, .logged = now};
    guint next = 0;
    for (; next < tuning->candidates->len; next++)
        note_time(&progress, tuning->candidates->pdata[next]);
    for (size_t tried = 0; tried < progress.total; tried++, next++) {
        if (tried >= search_required(search) && time_limit_s > 0 &&
            progress.earlier_s + seconds_since(progress.began) >= time_limit_s)
            break;
        keep_pool_full(tuning, search, next);
        struct candidate *candidate = tuning->candidates->pdata[next];
        struct effort effort = {.samples = SAMPLES, .best_ms = candidate->is_default ? 0 : progress.best_ms};
        struct measurement measurement;
        if (!tuning_measure(tuning, candidate, &effort, &measurement))
            break;
        tuning_record(tuning, candidate, &measurement);
        g_clear_pointer(&candidate->compilation, compilation_release);
        note_time(&progress, candidate);
        progress.telling =
            progress.telling || candidate->outcome == OUTCOME_OK || candidate->outcome == OUTCOME_TOO_SLOW;
        tell_progress(tuning, &progress, time_limit_s);
    }
    g_ptr_array_set_size(tuning->candidates, (gint)next);
}
