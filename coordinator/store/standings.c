#include "coordinator/store/standings.h"

#include "coordinator/store/sources.h"

bool standings_keep(struct store *store, const GPtrArray *finishes, struct shoal_error *error)
{
    static const char sql[] =
        "INSERT INTO standings (campaign_id, target, key, solver, occurrences, time_ms, default_ms)"
        " SELECT campaign_id, target, key, solver, occurrences, time_ms, default_ms FROM ("
        "     SELECT DISTINCT ON (job) job, key, solver, time_ms, min(default_ms) OVER (PARTITION BY job) AS default_ms"
        "     FROM (SELECT job, key, coalesce(reused.solver, given.solver) COLLATE \"C\" AS solver,"
        "                  coalesce(reused.time_ms, given.time_ms) AS time_ms,"
        "                  coalesce(reused.default_ms, given.default_ms) AS default_ms"
        "           FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::text[], $5::float8[], $6::float8[])"
        "                AS given (key, job, result, solver, time_ms, default_ms)"
        "           LEFT JOIN LATERAL (SELECT * FROM results WHERE id = result LIMIT 1) AS reused ON true) AS found"
        "     ORDER BY job, time_ms, solver) AS fastest,"
        " LATERAL (SELECT campaign_id, target, occurrences FROM jobs WHERE id = job LIMIT 1) AS job";
    g_autoptr(columns_t) given = columns_new("tiitnn");
    for (guint i = 0; i < finishes->len; i++) {
        const struct call *call = finishes->pdata[i];
        const cJSON *lists[] = {json_get(call->message, "results"), json_get(call->message, "reused")};
        const cJSON *item = NULL;
        for (int reused = 0; reused < 2; reused++) {
            cJSON_ArrayForEach (item, lists[reused]) {
                columns_text(given, call->key);
                columns_members(given, call->message, "job", NULL);
                columns_members(given, reused ? item : NULL, "result", NULL);
                columns_members(given, reused ? NULL : item, "solver", "time_ms", "default_ms", NULL);
            }
        }
    }
    return store_run_of(store, sql, NO_PARAMETERS, given, error);
}

static char *page_sql(const char *rows, const char *order, const char *ties)
{
    return g_strdup_printf(
        "SELECT key, target, solver, occurrences, time_ms, default_ms, speedup, total_ms FROM (%s) AS rows"
        " WHERE $4 = '' OR strpos(key, $4) > 0 OR strpos(solver, $4) > 0 OR strpos(target, $4) > 0"
        " ORDER BY %s, %s OFFSET $2 LIMIT $3",
        rows, order, ties);
}

static bool is_costliest_first(const struct paging *paging)
{
    return !paging->sort || (g_str_equal(paging->sort, "total_ms") && paging->descending);
}

static char *order_of(const struct paging *paging)
{
    const char *field = paging->sort ? paging->sort : "total_ms";
    bool descending = paging->descending || !paging->sort;
    bool nullable = g_str_equal(field, "speedup") || g_str_equal(field, "default_ms");
    /* The index would be the long way to rows that are rare, or at its other end. A sum hides it from the planner. */
    if (g_str_equal(field, "total_ms") && (*paging->filter || !descending))
        field = "total_ms + 0";
    return g_strjoin(" ", field, descending ? "DESC" : "", nullable ? "NULLS LAST" : "", NULL);
}

cJSON *standings_page(struct store *store, const cJSON *source, const struct paging *paging, struct shoal_error *error)
{
    bool kept = source_is(source, "campaign");
    const char *id = json_text(source, "id");
    g_autofree char *order = order_of(paging);
    /* A filter that many rows pass fills its page from the start of the index. */
    if (kept && *paging->filter && is_costliest_first(paging)) {
        g_autofree char *sql =
            page_sql("SELECT * FROM standings WHERE campaign_id = $1 ORDER BY total_ms DESC, arrival LIMIT 12000",
                     order, "arrival");
        cJSON *page = paging_query(store, sql, id, paging, -1, error);
        if (!page || (!json_get(page, "total") && cJSON_GetArraySize(json_get(page, "rows")) == paging->limit &&
                      paging->limit > 0))
            return page;
        cJSON_Delete(page);
    }
    g_autoptr(cJSON) total = store_row(store,
                                       kept ? "SELECT sum(done) AS count FROM tallies WHERE campaign_id = $1"
                                            : "SELECT count(*) FROM source_standings WHERE source_id = $1",
                                       PARAMETERS(id), error);
    g_autofree char *sql = kept ? page_sql("SELECT * FROM standings WHERE campaign_id = $1", order, "arrival")
                                : page_sql("SELECT * FROM source_standings WHERE source_id = $1", order, "key, target");
    return total ? paging_query(store, sql, id, paging, json_number(total, "count"), error) : NULL;
}

#define GAIN_OF(bins)                                                                                                  \
    "WITH bins AS (" bins ")"                                                                                          \
    "SELECT (SELECT sum(default_ms) / sum(time_ms) FROM bins) AS speedup, to_json(ARRAY("                              \
    "    SELECT json_build_object('from', (speedup_edges())[bin], 'to', (speedup_edges())[bin + 1],"                   \
    "                             'problems', coalesce(sum(problems), 0))"                                             \
    "    FROM generate_series(1, (SELECT max(bin) FROM bins)) AS bin LEFT JOIN bins USING (bin)"                       \
    "    GROUP BY bin ORDER BY bin)) AS bins"

cJSON *standings_gain(struct store *store, const cJSON *source, struct shoal_error *error)
{
    static const char kept_sql[] = GAIN_OF("SELECT * FROM gains WHERE campaign_id = $1");
    static const char other_sql[] =
        GAIN_OF("SELECT speedup_bin(speedup) AS bin, count(*) AS problems, sum(total_ms) AS time_ms,"
                "       sum(default_ms * occurrences) AS default_ms"
                " FROM source_standings WHERE source_id = $1 AND speedup IS NOT NULL GROUP BY 1");
    return store_row(store, source_is(source, "campaign") ? kept_sql : other_sql, PARAMETERS(json_text(source, "id")),
                     error);
}
