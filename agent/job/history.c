#include "agent/job/history.h"

#include "core/hash.h"
#include "core/log.h"

static bool is_kind(const cJSON *fact, const char *kind)
{
    return g_str_equal(json_text(fact, "kind"), kind);
}

const cJSON *history_result(const struct tuning *tuning, const char *solver)
{
    for (const cJSON *fact = tuning->facts->child; fact && is_kind(fact, "result"); fact = fact->next)
        if (g_str_equal(json_text(fact, "solver"), solver))
            return fact;
    return NULL;
}

double history_best_reused_ms(const struct tuning *tuning)
{
    double best_ms = 0;
    for (const cJSON *fact = tuning->facts->child; fact && is_kind(fact, "result"); fact = fact->next)
        if (best_ms == 0 || json_number(fact, "time_ms") < best_ms)
            best_ms = json_number(fact, "time_ms");
    return best_ms;
}

/* The solvers that are left get what the reused ones did not spend, and at least their share. */
size_t history_budget_left(const struct tuning *tuning)
{
    size_t budget = (size_t)MIN(json_number(tuning->job, "budget"), G_MAXINT);
    size_t solvers = tuning->solvers->len;
    size_t spent = 0;
    for (const cJSON *fact = tuning->facts->child; fact && is_kind(fact, "result"); fact = fact->next, solvers++)
        spent += (size_t)MIN(json_number(fact, "trials"), G_MAXINT);
    size_t share = (budget * tuning->solvers->len + solvers - 1) / MAX(solvers, 1);
    return MAX(budget - MIN(spent, budget), share);
}

static guint hash_config(const void *config)
{
    return (guint)hash_bytes(config, sizeof(struct shoal_config));
}

static gboolean same_config(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct shoal_config)) == 0;
}

/* A config was too slow beside a best one that this job may not have, so only its time counts. */
static void inherit(struct tuning *tuning, struct proposal proposal, const cJSON *trial)
{
    struct candidate *candidate = tuning_new_candidate(tuning, proposal);
    g_ptr_array_add(tuning->candidates, candidate);
    candidate->inherited = true;
    enum outcome outcome = outcome_read(json_text(trial, "outcome"));
    candidate->outcome = outcome == OUTCOME_TOO_SLOW ? OUTCOME_OK : outcome;
    candidate->time_ms = json_number(trial, "time_ms");
}

static void recall(struct tuning *tuning, int index, GArray *tried)
{
    const struct shoal_solver *solver = tuning->solvers->pdata[index];
    const struct space *space = &g_array_index(tuning->spaces, struct space, index);
    g_autoptr(GHashTable) configs = g_hash_table_new(hash_config, same_config);
    for (size_t i = 0; i < space->count; i++)
        g_hash_table_add(configs, &space->configs[i]);
    for (const cJSON *fact = tuning->facts->child; fact; fact = fact->next) {
        if (!g_str_equal(json_text(fact, "solver"), solver->name))
            continue;
        struct shoal_config config = space->configs[space->default_index];
        config_read(solver, json_text(fact, "config"), &config);
        const struct shoal_config *found = g_hash_table_lookup(configs, &config);
        struct proposal proposal = {.space = index, .index = found ? (size_t)(found - space->configs) : 0};
        if ((is_kind(fact, "winner") || is_kind(fact, "standing")) && found) {
            g_array_append_val(tuning->standing, proposal);
        } else if (is_kind(fact, "winner") && tuning->lease) {
            log_info("%s: the base's winner %s is outside this job's space of %s", tuning->key,
                     json_text(fact, "config"), solver->name);
        } else if (found) {
            g_array_append_vals(tried, &(struct finding){proposal, json_number(fact, "time_ms")}, 1);
            inherit(tuning, proposal, fact);
        }
    }
}

void history_recall(struct tuning *tuning, GArray *tried)
{
    for (guint i = 0; tuning->facts->child && i < tuning->solvers->len; i++)
        recall(tuning, (int)i, tried);
}
