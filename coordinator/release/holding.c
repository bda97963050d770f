#include "coordinator/release/holding.h"

#include "coordinator/store/attempts.h"
#include "coordinator/store/entries.h"
#include "coordinator/store/sources.h"
#include "core/message.h"

/* One source's attempts. Their texts are the perfdb's. */
struct part {
    struct holding *holding;
    cJSON *pins;
    bool inherited;
    GPtrArray *attempts;
};

static void free_part(void *data)
{
    struct part *part = data;
    cJSON_Delete(part->pins);
    g_ptr_array_unref(part->attempts);
    g_free(part);
}

struct holding *holding_new(const char *target)
{
    struct holding *holding = g_new(struct holding, 1);
    *holding = (struct holding){perfdb_new(target), g_hash_table_new(g_str_hash, g_str_equal),
                                g_ptr_array_new_with_free_func(free_part)};
    return holding;
}

void holding_free(struct holding *holding)
{
    perfdb_free(holding->db);
    g_hash_table_unref(holding->attempts);
    g_ptr_array_unref(holding->parts);
    g_free(holding);
}

/* The list stays in order, with the newest first. */
static void add_attempt(struct holding *holding, const char *key, struct attempt *attempt)
{
    struct attempt *newest = g_hash_table_lookup(holding->attempts, key);
    struct attempt **place = &newest;
    while (*place && (*place)->campaign > attempt->campaign)
        place = &(*place)->earlier;
    attempt->earlier = *place;
    *place = attempt;
    g_hash_table_insert(holding->attempts, (char *)key, newest);
}

static void take_attempt(const char *const *cells, void *data)
{
    const struct part *part = data;
    struct perfdb *db = part->holding->db;
    struct attempt *attempt = g_new(struct attempt, 1);
    *attempt = (struct attempt){g_ascii_strtoll(cells[1], NULL, 10),
                                part->inherited,
                                json_get(json_get(part->pins, "pins"), cells[1]),
                                perfdb_intern(db, cells[2]),
                                perfdb_intern(db, cells[3]),
                                perfdb_intern(db, cells[4]),
                                NULL};
    g_ptr_array_add(part->attempts, attempt);
    add_attempt(part->holding, perfdb_keep(db, cells[0], strlen(cells[0])), attempt);
}

struct holding *holding_load(struct store *store, const cJSON *source, const char *target, uint32_t rank,
                             struct shoal_error *error)
{
    struct perfdb *db = entries_load(store, source, target, NULL, error);
    if (!db)
        return NULL;
    g_autoptr(holding_t) holding = holding_new(target);
    perfdb_free(holding->db);
    holding->db = db;
    for (guint i = 0; i < db->entries->len; i++)
        perfdb_entry(db, i)->rank = rank;
    struct part *part = g_new(struct part, 1);
    *part = (struct part){holding, attempts_pins(store, source, target, error), source_is(source, "release"),
                          g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(holding->parts, part);
    return part->pins && attempts_stream(store, source, target, take_attempt, part, error) ? g_steal_pointer(&holding)
                                                                                           : NULL;
}

void holding_absorb(struct holding *holding, struct holding *later, GArray *entries)
{
    GHashTableIter attempts;
    g_hash_table_iter_init(&attempts, later->attempts);
    for (gpointer key = NULL, newest = NULL; g_hash_table_iter_next(&attempts, &key, &newest);)
        for (struct attempt *attempt = newest, *next = NULL; attempt; attempt = next) {
            next = attempt->earlier;
            add_attempt(holding, key, attempt);
        }
    g_ptr_array_add(holding->parts, g_ptr_array_steal_index(later->parts, 0));
    holding->db->opencl = holding->db->opencl || later->db->opencl;
    g_array_set_size(later->db->entries, 0);
    perfdb_absorb(holding->db, g_steal_pointer(&later->db));
    g_array_unref(holding->db->entries);
    holding->db->entries = entries;
    perfdb_sort(holding->db);
    holding_free(later);
}

static bool is_asked(const cJSON *pin, const struct perfdb_entry *entry)
{
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, json_get(pin, "asked"))
        if (g_str_equal(name->valuestring, entry->solver))
            return true;
    return cJSON_GetArraySize(json_get(pin, "asked")) == 0;
}

const struct attempt *holding_attempt(const struct holding *holding, const struct perfdb_entry *entry)
{
    const struct attempt *attempt = g_hash_table_lookup(holding->attempts, entry->key);
    while (attempt && !(json_flag(attempt->pin, "miopen") == entry->miopen && is_asked(attempt->pin, entry)))
        attempt = attempt->earlier;
    return attempt;
}

static bool saw_fail(const struct attempt *attempt, const struct perfdb_entry *entry, bool any)
{
    if (!attempt || !*attempt->failures)
        return false;
    g_autofree char *line = g_strconcat("\n", entry->solver, " ", any ? NULL : entry->config, "\n", NULL);
    return strstr(attempt->failures, line) != NULL;
}

bool holding_saw_fail(const struct holding *holding, const struct perfdb_entry *entry)
{
    for (const struct attempt *attempt = g_hash_table_lookup(holding->attempts, entry->key); attempt;
         attempt = attempt->earlier)
        if (saw_fail(attempt, entry, false) && g_str_equal(attempt_version(attempt, entry), entry->solver_version))
            return true;
    return false;
}

bool attempt_saw_solver_fail(const struct attempt *attempt, const struct perfdb_entry *entry)
{
    return saw_fail(attempt, entry, true);
}

const char *attempt_version(const struct attempt *attempt, const struct perfdb_entry *entry)
{
    return json_text(json_get(attempt->pin, "solvers"), entry->miopen ? MESSAGE_MIOPEN : entry->solver);
}
