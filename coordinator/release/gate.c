#include "coordinator/release/gate.h"

/* NULL if the solver has no entry any more. */
static const struct perfdb_entry *choose(const struct pairing *pairing, bool joining)
{
    const struct perfdb_entry *before = pairing->before;
    const struct perfdb_entry *after = pairing->after;
    if (!before)
        return after;
    if (!after) {
        /* Among the sources, a later job's failure takes away only a result that it outdates or saw fail. */
        bool spared = joining && pairing->verdict == VERDICT_LOST && !pairing->heir && !pairing->failing &&
                      (!before->verified || pairing_still_holds(pairing));
        return pairing->verdict == VERDICT_SUPERSEDED || (pairing->verdict == VERDICT_LOST && !spared) ? NULL : before;
    }
    if (pairing->failing)
        return after;
    if ((joining && pairing->suspect && pairing->relation == RELATION_COMPARABLE) ||
        (before->verified && !after->verified) || (before->time_ms > 0 && after->time_ms <= 0))
        return before;
    if (joining && before->time_ms > 0 && (pairing->relation == RELATION_COMPARABLE || !after->verified))
        return after->time_ms < before->time_ms ? after : before;
    return pairing->relation != RELATION_COMPARABLE || pairing->verdict == VERDICT_FASTER ? after : before;
}

static void join_record(const struct pairing *pairings, size_t count, void *entries)
{
    for (size_t i = 0; i < count; i++) {
        const struct perfdb_entry *chosen = choose(&pairings[i], true);
        if (chosen)
            g_array_append_vals(entries, chosen, 1);
    }
}

void gate_join(struct holding *joined, struct holding *later)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct perfdb_entry));
    pairings_walk_by_age(joined, later, join_record, entries);
    holding_absorb(joined, later, entries);
}

struct passage {
    const char *target;
    GHashTable *versions; /* of the fresh results, by solver */
    GArray *entries;
    struct gate_counts *counts;
    struct changes *changes;
};

static bool is_regression(const struct pairing *pairing, const struct perfdb_entry *chosen)
{
    return pairing->verdict == VERDICT_LOST ||
           (pairing->verdict == VERDICT_SLOWER && chosen == pairing->after && pairing->relation <= RELATION_RENEWED);
}

static void count_result(const struct passage *passage, const struct pairing *pairing,
                         const struct perfdb_entry *chosen)
{
    struct gate_counts *counts = passage->counts;
    if (!chosen) {
        counts->dropped++;
    } else if (chosen == pairing->after) {
        bool faster = pairing->relation == RELATION_COMPARABLE && pairing->verdict == VERDICT_FASTER;
        ++*(!pairing->before ? &counts->added : faster ? &counts->faster : &counts->renewed);
        counts->uncompared += pairing->relation == RELATION_UNLIKE;
    } else {
        const char *version = chosen->miopen ? NULL : g_hash_table_lookup(passage->versions, chosen->solver);
        counts->kept += pairing->after || pairing->verdict == VERDICT_STANDING;
        counts->outdated += version && !g_str_equal(version, chosen->solver_version);
    }
}

static void pass_record(const struct pairing *pairings, size_t count, void *data)
{
    const struct passage *passage = data;
    bool untried = true;
    bool inexpressible = false;
    for (const struct pairing *pairing = pairings; pairing < pairings + count; pairing++) {
        const struct perfdb_entry *chosen = choose(pairing, false);
        if (chosen)
            g_array_append_vals(passage->entries, chosen, 1);
        if (is_regression(pairing, chosen))
            changes_add_pairing(passage->changes, passage->target, pairing, true);
        count_result(passage, pairing, chosen);
        untried = untried && pairing->verdict == VERDICT_UNTRIED;
        inexpressible = inexpressible || pairing->verdict == VERDICT_INEXPRESSIBLE;
    }
    passage->counts->untried += untried;
    passage->counts->inexpressible += inexpressible;
}

GArray *gate_pass(const struct holding *base, const struct holding *fresh, double noise, struct gate_counts *counts,
                  struct changes *changes)
{
    g_autoptr(GHashTable) versions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < fresh->db->entries->len; i++) {
        const struct perfdb_entry *entry = perfdb_entry(fresh->db, i);
        if (entry->verified)
            g_hash_table_insert(versions, (char *)entry->solver, (char *)entry->solver_version);
    }
    struct passage passage = {fresh->db->target, versions, g_array_new(FALSE, FALSE, sizeof(struct perfdb_entry)),
                              counts, changes};
    *counts = (struct gate_counts){0};
    pairings_walk(base, fresh, noise, pass_record, &passage);
    return passage.entries;
}
