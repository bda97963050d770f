#include "coordinator/release/comparison.h"

#include "coordinator/input/listed.h"
#include "coordinator/store/attempts.h"
#include "coordinator/store/noise.h"
#include "coordinator/store/sources.h"

struct tally {
    const char *target;
    bool whole; /* what comes after is no campaign, so it stands for all that its users get */
    struct changes *changes;
    size_t same;
};

static bool is_regression(const struct tally *tally, const struct pairing *pairing)
{
    if (pairing->after)
        return pairing->verdict == VERDICT_SLOWER && pairing->relation <= RELATION_RENEWED;
    bool excused = !tally->whole && (pairing->verdict == VERDICT_UNTRIED || pairing->verdict == VERDICT_INEXPRESSIBLE);
    return pairing->verdict == VERDICT_LOST || (pairing->missed && !excused);
}

static void tally_record(const struct pairing *pairings, size_t count, void *data)
{
    struct tally *tally = data;
    for (const struct pairing *pairing = pairings; pairing < pairings + count; pairing++) {
        tally->same += pairing->verdict == VERDICT_SAME;
        if (pairing->verdict != VERDICT_SAME)
            changes_add_pairing(tally->changes, tally->target, pairing, is_regression(tally, pairing));
    }
}

static void tally_failure(const char *const *cells, void *data)
{
    const struct tally *tally = data;
    changes_add(tally->changes, (struct result_change){CHANGED_FAILING, true, tally->target, cells[0], cells[1],
                                                       cells[3], .configs = {cells[2], cells[2]}});
}

static double best_ms(const struct perfdb *db, const char *key)
{
    size_t first = perfdb_find(db, key);
    return first < db->entries->len ? perfdb_entry(db, first)->time_ms : 0;
}

static void add_network(const GPtrArray *network, const struct perfdb *before, const struct perfdb *after, cJSON *item)
{
    static const char *const names[] = {"in_neither", "only_before", "only_after", "problems"};
    double counts[G_N_ELEMENTS(names)] = {0};
    double sums[2] = {0};
    for (guint i = 0; i < network->len; i++) {
        const struct listed_problem *listed = network->pdata[i];
        const double times[] = {best_ms(before, listed->key), best_ms(after, listed->key)};
        counts[(times[0] > 0) + 2 * (times[1] > 0)]++;
        for (int side = 0; times[0] > 0 && times[1] > 0 && side < 2; side++)
            sums[side] += times[side] * (double)listed->occurrences;
    }
    json_add_text(item, "target", before->target);
    cJSON_AddNumberToObject(item, "before_ms", sums[0]);
    cJSON_AddNumberToObject(item, "after_ms", sums[1]);
    for (size_t i = G_N_ELEMENTS(names); i-- > 0;)
        cJSON_AddNumberToObject(item, names[i], counts[i]);
}

static bool compare_target(struct store *store, const struct comparison *comparison, const GPtrArray *sources,
                           struct tally *tally, cJSON *network, struct shoal_error *error)
{
    g_autoptr(holding_t) before = holding_load(store, sources->pdata[0], tally->target, 0, error);
    g_autoptr(holding_t) after = before ? holding_load(store, sources->pdata[1], tally->target, 1, error) : NULL;
    if (!after)
        return false;
    pairings_walk(before, after, noise_of_target_or(tally->target, comparison->noise), tally_record, tally);
    if (comparison->network)
        add_network(comparison->network, before->db, after->db, json_append_object(network));
    return attempts_newly_failing(store, sources->pdata[0], sources->pdata[1], tally->target, tally_failure, tally,
                                  error);
}

cJSON *comparison_run(struct store *store, const struct comparison *comparison, struct changes *changes,
                      struct shoal_error *error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    g_autoptr(cJSON) outcome = cJSON_CreateObject();
    for (int side = 0; side < 2; side++) {
        g_ptr_array_add(sources, sources_find(store, comparison->names[side], error));
        if (!sources->pdata[side])
            return NULL;
        json_add_text(outcome, side == 0 ? "before" : "after", comparison->names[side]);
    }
    cJSON *network =
        comparison->network ? cJSON_AddArrayToObject(outcome, "network") : cJSON_AddNullToObject(outcome, "network");
    struct tally tally = {.whole = !source_is(sources->pdata[1], "campaign"), .changes = changes};
    g_auto(GStrv) targets = sources_targets(sources);
    for (char **target = targets; *target; target++) {
        tally.target = *target;
        if (!compare_target(store, comparison, sources, &tally, network, error))
            return NULL;
    }
    cJSON_AddNumberToObject(outcome, "same", (double)tally.same);
    return g_steal_pointer(&outcome);
}
