#include "coordinator/release/pairing.h"

#include "core/message.h"
#include "perfdb/diff.h"

struct walk {
    const struct holding *holdings[2];
    double noise;
    bool by_age;
    GArray *pairings;
    pairing_visit *visit;
    void *data;
};

static enum relation relate(const struct perfdb_entry *before, const struct perfdb_entry *after)
{
    if (!before->verified || !after->verified)
        return RELATION_IMPORTED;
    if (!g_str_equal(before->model, after->model) || before->cold != after->cold)
        return RELATION_UNLIKE;
    return g_str_equal(before->solver_version, after->solver_version) && g_str_equal(before->compiler, after->compiler)
               ? RELATION_COMPARABLE
               : RELATION_RENEWED;
}

static enum verdict compare_times(const struct perfdb_entry *before, const struct perfdb_entry *after, double noise)
{
    double doubt = 1 + MAX(noise, (double)before->spread + after->spread);
    if (before->time_ms <= 0 || after->time_ms <= 0)
        return VERDICT_SAME;
    return after->time_ms * doubt < before->time_ms   ? VERDICT_FASTER
           : before->time_ms * doubt < after->time_ms ? VERDICT_SLOWER
                                                      : VERDICT_SAME;
}

/* MIOpen and libshoal each run only their own solvers. */
static const struct perfdb_entry *fastest_of(struct record record, bool miopen)
{
    for (size_t i = 0; i < record.count; i++)
        if (record.entries[i].miopen == miopen && record.entries[i].time_ms > 0)
            return &record.entries[i];
    return NULL;
}

bool pairing_still_holds(const struct pairing *pairing)
{
    const struct perfdb_entry *entry = pairing->before;
    return entry->verified && g_str_equal(entry->solver_version, attempt_version(pairing->attempt, entry)) &&
           g_str_equal(entry->compiler, json_text(pairing->attempt->pin, "compiler")) &&
           (!pairing->heir || relate(entry, pairing->heir) != RELATION_UNLIKE);
}

static enum verdict judge_absence(const struct pairing *pairing)
{
    const struct attempt *attempt = pairing->attempt;
    const struct perfdb_entry *entry = pairing->before;
    if (!attempt || (entry->miopen && !*entry->algorithm)) /* params alone may serve other problems too */
        return VERDICT_UNTRIED;
    if (g_str_equal(attempt->state, "unsupported") && !g_str_has_prefix(attempt->message, MESSAGE_NO_SOLVER))
        return VERDICT_INEXPRESSIBLE;
    if ((g_str_equal(attempt->state, "failed") && !pairing->heir) || pairing->failing ||
        (entry->verified && attempt_saw_solver_fail(attempt, entry)))
        return VERDICT_LOST;
    if (pairing_still_holds(pairing))
        return VERDICT_STANDING;
    return !pairing->heir || pairing->missed ? VERDICT_LOST : VERDICT_SUPERSEDED;
}

static gint64 last_tried(const struct holding *holding, const struct perfdb_entry *entry)
{
    const struct attempt *attempt = holding_attempt(holding, entry);
    return attempt ? attempt->campaign : 0;
}

/* `side` is the entry's, which counts as the one before. */
static struct pairing pair_up(const struct walk *walk, const struct perfdb_entry *entry, const struct record records[2],
                              int side)
{
    const struct holding *own = walk->holdings[side];
    const struct holding *other = walk->holdings[!side];
    struct pairing pairing = {entry, record_find(records[!side], entry->solver),
                              .failing = holding_saw_fail(other, entry), .attempt = holding_attempt(other, entry)};
    if (pairing.after) {
        pairing.verdict = compare_times(entry, pairing.after, walk->noise);
        pairing.relation = relate(entry, pairing.after);
        pairing.suspect = holding_saw_fail(own, pairing.after);
        return pairing;
    }
    /* A release also remembers what was tried before the entry was made. */
    if (pairing.attempt && pairing.attempt->inherited && !pairing.failing &&
        pairing.attempt->campaign <= last_tried(own, entry))
        pairing.attempt = NULL;
    pairing.heir = fastest_of(records[!side], entry->miopen);
    pairing.missed = entry == fastest_of(records[side], entry->miopen) &&
                     (!pairing.heir || (relate(entry, pairing.heir) <= RELATION_RENEWED &&
                                        compare_times(entry, pairing.heir, walk->noise) == VERDICT_SLOWER));
    pairing.verdict = judge_absence(&pairing);
    return pairing;
}

static void pair_records(struct record before, struct record after, void *data)
{
    const struct walk *walk = data;
    const struct record records[] = {before, after};
    g_array_set_size(walk->pairings, 0);
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < records[side].count; i++) {
            const struct perfdb_entry *entry = &records[side].entries[i];
            int older = walk->by_age && last_tried(walk->holdings[0], entry) > last_tried(walk->holdings[1], entry);
            const struct pairing pairing =
                side == older ? pair_up(walk, entry, records, side) : (struct pairing){.after = entry, VERDICT_ADDED};
            if (side == older || !record_find(records[older], entry->solver))
                g_array_append_val(walk->pairings, pairing);
        }
    walk->visit((const struct pairing *)(void *)walk->pairings->data, walk->pairings->len, walk->data);
}

static void walk_records(struct walk walk)
{
    walk.pairings = g_array_new(FALSE, FALSE, sizeof(struct pairing));
    perfdb_pair_records(walk.holdings[0]->db, walk.holdings[1]->db, pair_records, &walk);
    g_array_unref(walk.pairings);
}

void pairings_walk(const struct holding *before, const struct holding *after, double noise, pairing_visit *visit,
                   void *data)
{
    walk_records((struct walk){{before, after}, noise, .visit = visit, data});
}

void pairings_walk_by_age(const struct holding *first, const struct holding *second, pairing_visit *visit, void *data)
{
    walk_records((struct walk){{first, second}, .by_age = true, .visit = visit, data});
}

static char *explain_absence(const struct pairing *pairing)
{
    const struct attempt *attempt = pairing->attempt;
    if (pairing->verdict == VERDICT_INEXPRESSIBLE || (attempt && !pairing->heir && *attempt->message))
        return g_strdup_printf("%s: %.300s", attempt->state, attempt->message);
    const char *cause = pairing->verdict == VERDICT_UNTRIED                                     ? "not tried"
                        : pairing->failing || attempt_saw_solver_fail(attempt, pairing->before) ? "its configs failed"
                        : !*attempt_version(attempt, pairing->before) ? "the agents no longer have it"
                                                                      : "it has no new result";
    return pairing->missed && pairing->heir ? g_strdup_printf("%s, and the problem now takes %.4g ms with %s", cause,
                                                              pairing->heir->time_ms, pairing->heir->solver)
                                            : g_strdup(cause);
}

char *pairing_note(const struct pairing *pairing)
{
    const struct perfdb_entry *before = pairing->before;
    const struct perfdb_entry *after = pairing->after;
    if (!before || !after)
        return before ? explain_absence(pairing) : g_strdup("");
    bool renewed = pairing->relation == RELATION_RENEWED;
    const char *const notes[] = {
        pairing->relation == RELATION_IMPORTED ? "an imported time" : NULL,
        pairing->relation == RELATION_UNLIKE
            ? (before->cold != after->cold ? "another cache mode" : "another device model")
            : NULL,
        renewed && !g_str_equal(before->solver_version, after->solver_version) ? "a new solver version" : NULL,
        renewed && !g_str_equal(before->compiler, after->compiler) ? "a new compiler" : NULL,
        pairing->failing ? "the old config fails" : NULL,
        before->disturbed || after->disturbed ? "timed on a throttled or shared device" : NULL,
    };
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
        if (notes[i])
            g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", notes[i]);
    return g_string_free(text, FALSE);
}
