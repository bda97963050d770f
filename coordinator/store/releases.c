#include "coordinator/store/releases.h"

#include "coordinator/store/imports.h"
#include "coordinator/store/sources.h"

enum {
    CHUNK_ENTRIES = 10000
};

cJSON *releases_hold_source(struct store *store, const char *name, struct shoal_error *error)
{
    static const char lock_sql[] =
        "SELECT (SELECT control = 'cancelled' FROM campaigns WHERE id = sources.id FOR SHARE) AS cancelled"
        " FROM sources WHERE name = $1 FOR KEY SHARE";
    static const char pending_sql[] = "SELECT sum(queued + running) AS pending FROM tallies WHERE campaign_id = $1";
    g_autoptr(cJSON) control = store_row(store, lock_sql, PARAMETERS(name), error);
    g_autoptr(cJSON) source = control ? sources_find(store, name, error) : NULL;
    g_autoptr(cJSON) jobs = source ? store_row(store, pending_sql, PARAMETERS(json_text(source, "id")), error) : NULL;
    if (!jobs)
        return NULL;
    cJSON_AddBoolToObject(source, "cancelled", json_flag(control, "cancelled"));
    cJSON_AddNumberToObject(source, "pending", json_number(jobs, "pending"));
    return g_steal_pointer(&source);
}

char *releases_begin(struct store *store, const char *name, struct shoal_error *error)
{
    static const char sql[] =
        "INSERT INTO sources (name, kind) VALUES ($1, 'release') ON CONFLICT DO NOTHING RETURNING id::text";
    g_autoptr(cJSON) source = store_row(store, sql, PARAMETERS(name), error);
    if (json_get(source, "id"))
        return g_strdup(json_text(source, "id"));
    g_autoptr(cJSON) holder = source ? sources_find(store, name, error) : NULL;
    if (holder)
        shoal_error_set(error, "the name \"%s\" is taken by %s: give another", name, source_kind_with_article(holder));
    return NULL;
}

/* They stay where they are, and their campaigns' occurrences come along. */
static bool add_measured(struct store *store, const char *release, const GPtrArray *sources, const struct perfdb *db,
                         struct shoal_error *error)
{
    static const char sql[] =
        "INSERT INTO source_results (source_id, result_id, occurrences) SELECT $1, ("
        "    SELECT results.id FROM results"
        "    WHERE problem_id = (SELECT id FROM problems WHERE key = given.key COLLATE \"C\")"
        "      AND (target, solver) = ($2, given.solver)"
        "      AND (SELECT true FROM source_results WHERE (source_id, result_id) = (source::bigint, results.id))),"
        "    occurrences"
        " FROM unnest($3::text[], $4::text[], $5::text[], $6::bigint[]) AS given (source, key, solver, occurrences)";
    for (guint i = 0; i < db->entries->len;) {
        g_autoptr(columns_t) columns = columns_new("ttti");
        for (; i < db->entries->len && columns_rows(columns) < CHUNK_ENTRIES; i++) {
            const struct perfdb_entry *entry = perfdb_entry(db, i);
            if (!entry->verified)
                continue;
            columns_text(columns, json_text(sources->pdata[entry->rank], "id"));
            columns_text(columns, entry->key);
            columns_text(columns, entry->solver);
            columns_integer(columns, (int64_t)entry->occurrences);
        }
        if (!store_run_of(store, sql, PARAMETERS(release, db->target), columns, error))
            return false;
    }
    return true;
}

#define GIVEN_SOURCES                                                                                                  \
    "WITH given AS (SELECT source::bigint AS source_id, rank"                                                          \
    "               FROM unnest($3::text[]) WITH ORDINALITY AS given (source, rank))"

/* A campaign that was cancelled, or failed at a point, has not found where the winner changes. */
static const char intervals_sql[] = GIVEN_SOURCES
    ", chosen AS ("
    "    SELECT DISTINCT ON (range) range, source_id FROM given JOIN intervals USING (source_id) LEFT JOIN ("
    "        SELECT DISTINCT source_id, key, true AS tuned FROM source_entries"
    "        WHERE source_id = ANY ($3::text[]::bigint[]) AND target = $2) AS keys USING (source_id, key)"
    "    WHERE target = $2 GROUP BY range, source_id, rank ORDER BY range, count(*) - count(tuned), rank DESC)"
    "INSERT INTO intervals SELECT $1, target, range, sizes, key"
    " FROM intervals JOIN chosen USING (range, source_id) WHERE target = $2";

static const char kernels_sql[] = GIVEN_SOURCES
    "INSERT INTO imported_kernels"
    " SELECT DISTINCT ON (name, arguments) (SELECT id FROM imports WHERE (source_id, target) = ($1, $2)),"
    "        name, arguments, hash, uncompressed_size, blob"
    " FROM given JOIN imports USING (source_id) JOIN imported_kernels ON import_id = imports.id WHERE target = $2"
    "   AND (name, arguments) NOT IN (SELECT name, arguments FROM source_kernels"
    "                                 WHERE source_id = $1 AND target = $2)"
    " ORDER BY name, arguments, rank DESC";

/* A problem's newest attempt with each choice of solvers, and those in which a campaign of its own saw a config fail.
 * So a chain of releases does not grow. */
static const char attempts_sql[] = GIVEN_SOURCES
    ", pinned AS ("
    "    SELECT DISTINCT campaign_id, pin FROM given JOIN source_pins USING (source_id) WHERE target = $2"
    "), kept AS ("
    "    INSERT INTO release_attempts SELECT $1, $2, campaign_id, problem_id, state, message, failures FROM ("
    "        SELECT attempt.*, row_number() OVER (PARTITION BY problem_id, pin -> 'miopen', pin -> 'asked'"
    "                                             ORDER BY campaign_id DESC, attempt.source_id = campaign_id DESC)"
    "                          AS age"
    "        FROM given, source_attempts(given.source_id, $2) AS attempt JOIN pinned USING (campaign_id)) AS aged"
    "    WHERE age = 1 OR (failures IS NOT NULL AND source_id = campaign_id) RETURNING campaign_id)"
    "INSERT INTO release_pins SELECT DISTINCT ON (campaign_id) $1, $2, campaign_id, pin FROM pinned"
    " WHERE campaign_id IN (SELECT campaign_id FROM kept)";

static bool copy_rest(struct store *store, const char *release, const GPtrArray *sources, const char *target,
                      struct shoal_error *error)
{
    g_autoptr(columns_t) ids = columns_new("t");
    for (guint i = 0; i < sources->len; i++)
        columns_text(ids, json_text(sources->pdata[i], "id"));
    return store_run_of(store, intervals_sql, PARAMETERS(release, target), ids, error) &&
           store_run_of(store, kernels_sql, PARAMETERS(release, target), ids, error) &&
           store_run_of(store, attempts_sql, PARAMETERS(release, target), ids, error);
}

bool releases_add_target(struct store *store, const char *release, const GPtrArray *sources, const struct perfdb *db,
                         struct shoal_error *error)
{
    g_autoptr(perfdb_t) imported = perfdb_new_within(db);
    for (guint i = 0; i < db->entries->len; i++)
        if (!perfdb_entry(db, i)->verified)
            g_array_append_vals(imported->entries, perfdb_entry(db, i), 1);
    return imports_add_target(store, release, imported, "", error) &&
           add_measured(store, release, sources, db, error) && copy_rest(store, release, sources, db->target, error);
}

bool releases_freeze(struct store *store, const char *release, const GPtrArray *sources, bool based,
                     struct shoal_error *error)
{
    g_autoptr(cJSON) made_from = cJSON_CreateArray();
    for (guint i = 0; i < sources->len; i++) {
        cJSON *item = json_append_object(made_from);
        json_add_text(item, "name", json_text(sources->pdata[i], "name"));
        json_add_text(item, "kind", json_text(sources->pdata[i], "kind"));
        json_add_text(item, "role", based && i == 0 ? "base" : "from");
    }
    g_autofree char *text = cJSON_PrintUnformatted(made_from);
    return store_run(store, "INSERT INTO releases VALUES ($1, $2)", PARAMETERS(release, text), error);
}

cJSON *releases_list(struct store *store, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT name, to_json(created_at) AS created_at, base, to_json(\"from\") AS \"from\","
        "       to_json(ARRAY(SELECT target FROM imports WHERE source_id = sources.id"
        "                     ORDER BY target COLLATE \"C\")) AS targets,"
        "       (SELECT count(*) FROM source_results WHERE source_id = sources.id) + (SELECT count(*)"
        "        FROM imports JOIN imported_results ON import_id = imports.id WHERE source_id = sources.id) AS entries"
        " FROM releases JOIN sources USING (id), LATERAL ("
        "     SELECT min(name) FILTER (WHERE role = 'base') AS base,"
        "            array_agg(name) FILTER (WHERE role = 'from') AS \"from\""
        "     FROM json_to_recordset(made_from) AS part (name text, role text)) AS parts ORDER BY id";
    return store_rows(store, sql, NO_PARAMETERS, error);
}
