#include "agent/job/build.h"

#include "agent/job/history.h"
#include "agent/job/solvers.h"
#include "agent/measure/verifier.h"
#include "core/log.h"
#include "core/stop.h"
#include "core/target.h"
#include "kernels/plan.h"

/* False when nothing compiles for this target here. */
static bool finish_oldest(const struct tuning *tuning, GQueue *compilations)
{
    struct compilation *compilation = g_queue_pop_head(compilations);
    GBytes *code = NULL;
    struct shoal_error error;
    bool failed = compilation_wait(compilation, &code, &error) != OUTCOME_OK;
    bool hopeless = compilation_blames_host(compilation);
    if (failed && !stop_asked(tuning->tools->stop))
        log_write(hopeless ? LOG_WARNING : LOG_DEBUG, "%s on %s: %s", tuning->key, tuning->toolchain->target.name,
                  error.text);
    compilation_release(compilation);
    return !hopeless;
}

static void compile_all(struct tuning *tuning, struct search *search)
{
    struct pool *pool = tuning->tools->pool;
    GQueue compilations = G_QUEUE_INIT;
    SCOPED_PLAN checks = {0};
    SCOPED_PLAN reference = {0};
    verifier_plan(&checks);
    tuning->operation->reference(tuning->problem.data, &tuning->toolchain->target, &reference);
    g_queue_push_tail(&compilations, pool_request(pool, tuning->toolchain, &checks));
    g_queue_push_tail(&compilations, pool_request(pool, tuning->toolchain, &reference));
    for (bool able = true; able && compilations.length > 0 && tuning_goes_on(tuning);) {
        struct proposal proposal;
        while ((int)compilations.length < pool_depth(pool) && search_next(search, &proposal)) {
            struct candidate *candidate = tuning_add_candidate(tuning, &proposal);
            tuning_compile(tuning, candidate);
            g_queue_push_tail(&compilations, g_steal_pointer(&candidate->compilation));
        }
        able = finish_oldest(tuning, &compilations);
    }
    g_queue_clear_full(&compilations, (GDestroyNotify)compilation_release);
}

void build_run(const struct job_tools *tools, const struct toolchain *builder, const struct assignment *assignment)
{
    struct shoal_error error;
    struct toolchain toolchain = *builder;
    g_auto(tuning_t) tuning = tuning_start(tools, &toolchain, assignment);
    g_autoptr(cJSON) unsent = tuning_finish_request(&tuning);
    if (!target_read(json_text(assignment->job, "target"), &toolchain.target, &error) ||
        !solvers_choose(&tuning, unsent, &error) || tuning.solvers->len == 0)
        return;
    struct search *search = history_resume(&tuning, &error);
    if (search)
        compile_all(&tuning, search);
    if (search && tuning_goes_on(&tuning))
        log_info("%s: %u configs are ready for %s", tuning.key, tuning.candidates->len, toolchain.target.name);
    search_free(search);
}
