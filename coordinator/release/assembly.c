#include "coordinator/release/assembly.h"

#include "coordinator/release/gate.h"
#include "coordinator/store/noise.h"
#include "coordinator/store/releases.h"
#include "coordinator/store/sources.h"
#include "core/log.h"

/* The sources are in the order of their ranks: any base, and then those from which the later ones may take over. */
struct work {
    struct store *store;
    const struct assembly *assembly;
    GPtrArray *sources;
    const char *release; /* its id */
    struct changes *changes;
};

static bool add_source(GPtrArray *sources, struct store *store, const char *name, struct shoal_error *error)
{
    cJSON *source = releases_hold_source(store, name, error);
    if (!source)
        return false;
    g_ptr_array_add(sources, source);
    if (json_number(source, "pending") == 0)
        return true;
    if (!json_flag(source, "cancelled"))
        return shoal_fail(error, "campaign %s has not finished: %.0f of its jobs are left. Wait for it, or cancel it",
                          name, json_number(source, "pending"));
    log_warning("campaign %s was cancelled, so %.0f of its jobs count as not tried", name,
                json_number(source, "pending"));
    return true;
}

/* What Shoal has measured takes over from what was imported, and a newer source from an older one. */
static int oldest_first(const void *left, const void *right)
{
    const cJSON *a = *(const cJSON *const *)left;
    const cJSON *b = *(const cJSON *const *)right;
    int order = source_is(b, "import") - source_is(a, "import");
    return order != 0 ? order : strverscmp(json_text(a, "id"), json_text(b, "id"));
}

static GPtrArray *hold_sources(struct store *store, const struct assembly *assembly, struct shoal_error *error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    if (assembly->base && !add_source(sources, store, assembly->base, error))
        return NULL;
    guint first = sources->len;
    for (char *const *name = assembly->from; *name; name++)
        if (!g_strv_contains((const char *const *)name + 1, *name) && !add_source(sources, store, *name, error))
            return NULL;
    qsort(sources->pdata + first, sources->len - first, sizeof(void *), oldest_first);
    return g_steal_pointer(&sources);
}

static bool check_back_end(const struct perfdb *a, const struct perfdb *b, struct shoal_error *error)
{
    return a->opencl == b->opencl || perfdb_is_empty(a) || perfdb_is_empty(b) ||
           shoal_fail(error,
                      "some sources for %s are of MIOpen's OpenCL back end and some are not, and they cannot be mixed",
                      a->target);
}

static struct holding *join_sources(const struct work *work, const char *target, struct shoal_error *error)
{
    g_autoptr(holding_t) joined = holding_new(target);
    for (guint rank = work->assembly->base ? 1 : 0; rank < work->sources->len; rank++) {
        g_autoptr(holding_t) later = holding_load(work->store, work->sources->pdata[rank], target, rank, error);
        if (!later || !check_back_end(joined->db, later->db, error))
            return NULL;
        gate_join(joined, g_steal_pointer(&later));
    }
    return g_steal_pointer(&joined);
}

static void add_counts(cJSON *item, const struct perfdb *db, const struct gate_counts *counts)
{
    const struct {
        const char *name;
        size_t count;
    } fields[] = {{"problems", perfdb_count_records(db)},
                  {"entries", db->entries->len},
                  {"added", counts->added},
                  {"faster", counts->faster},
                  {"renewed", counts->renewed},
                  {"kept", counts->kept},
                  {"dropped", counts->dropped},
                  {"uncompared", counts->uncompared},
                  {"outdated", counts->outdated},
                  {"untried", counts->untried},
                  {"inexpressible", counts->inexpressible}};
    json_add_text(item, "target", db->target);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        cJSON_AddNumberToObject(item, fields[i].name, (double)fields[i].count);
}

static bool is_wanted(const struct work *work)
{
    return !work->assembly->dry_run && (work->assembly->allow_regressions || work->changes->regressions == 0);
}

static bool add_target(const struct work *work, const char *target, cJSON *targets, struct shoal_error *error)
{
    g_autoptr(holding_t) fresh = join_sources(work, target, error);
    g_autoptr(holding_t) base = !fresh ? NULL
                                : work->assembly->base
                                    ? holding_load(work->store, work->sources->pdata[0], target, 0, error)
                                    : holding_new(target);
    if (!base || !check_back_end(base->db, fresh->db, error))
        return false;
    struct gate_counts counts;
    g_autoptr(perfdb_t) db = perfdb_new_within(fresh->db);
    g_array_unref(db->entries);
    db->entries = gate_pass(base, fresh, noise_of_target_or(target, work->assembly->noise), &counts, work->changes);
    db->opencl = db->opencl || base->db->opencl;
    perfdb_sort(db);
    add_counts(json_append_object(targets), db, &counts);
    return !is_wanted(work) || releases_add_target(work->store, work->release, work->sources, db, error);
}

static bool assemble(struct work *work, cJSON *targets, struct shoal_error *error)
{
    g_auto(GStrv) names = sources_targets(work->sources);
    for (char **target = names; *target; target++)
        if (!add_target(work, *target, targets, error))
            return false;
    double fresh = 0;
    for (const cJSON *target = targets->child; target; target = target->next)
        fresh += json_number(target, "entries") + json_number(target, "dropped");
    return (fresh > 0 || shoal_fail(error, "the sources have no results, so there is nothing to release")) &&
           (!is_wanted(work) ||
            releases_freeze(work->store, work->release, work->sources, work->assembly->base != NULL, error));
}

cJSON *assembly_run(struct store *store, const struct assembly *assembly, struct changes *changes,
                    struct shoal_error *error)
{
    if (!store_begin(store, error))
        return NULL;
    g_autoptr(cJSON) outcome = cJSON_CreateObject();
    json_add_text(outcome, "name", assembly->name);
    g_autoptr(GPtrArray) sources = hold_sources(store, assembly, error);
    g_autofree char *release = sources ? releases_begin(store, assembly->name, error) : NULL;
    struct work work = {store, assembly, sources, release, changes};
    bool assembled = release && assemble(&work, cJSON_AddArrayToObject(outcome, "targets"), error);
    bool created = store_end(store, assembled && is_wanted(&work), error);
    cJSON_AddBoolToObject(outcome, "created", created);
    return assembled && (created || !is_wanted(&work)) ? g_steal_pointer(&outcome) : NULL;
}
