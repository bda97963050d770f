#include "coordinator/store/sources.h"

#include "core/sort.h"

#define IN_ORDER " ORDER BY target COLLATE \"C\""
#define TARGETS(condition)                                                                                             \
    "to_json(ARRAY(SELECT target FROM source_targets WHERE source_id = id" condition IN_ORDER "))"
#define SOURCE_COLUMNS "name, kind, to_json(created_at) AS created_at, " TARGETS("") " AS targets"

cJSON *sources_find(struct store *store, const char *name, struct shoal_error *error)
{
    static const char sql[] = "SELECT id::text, " SOURCE_COLUMNS
                              ", " TARGETS(" AND opencl") " AS opencl, made_from"
                                                          " FROM sources LEFT JOIN releases USING (id) WHERE name = $1";
    g_autoptr(cJSON) source = store_row(store, sql, PARAMETERS(name), error);
    if (!source || json_get(source, "id"))
        return g_steal_pointer(&source);
    shoal_error_set(error, "there is no source named \"%s\"; shoal sources lists them", name);
    return NULL;
}

cJSON *sources_list(struct store *store, struct shoal_error *error)
{
    return store_rows(store, "SELECT " SOURCE_COLUMNS " FROM sources ORDER BY id", NO_PARAMETERS, error);
}

char **sources_targets(const GPtrArray *sources)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < sources->len; i++)
        for (const cJSON *target = json_get(sources->pdata[i], "targets")->child; target; target = target->next)
            if (!g_ptr_array_find_with_equal_func(names, target->valuestring, g_str_equal, NULL))
                g_ptr_array_add(names, g_strdup(target->valuestring));
    g_ptr_array_sort(names, compare_texts);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

bool source_is(const cJSON *source, const char *kind)
{
    return g_str_equal(json_text(source, "kind"), kind);
}

const char *source_kind_with_article(const cJSON *source)
{
    return source_is(source, "import") ? "an import" : source_is(source, "release") ? "a release" : "a campaign";
}

bool sources_check_unneeded(struct store *store, const cJSON *source, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT (SELECT string_agg(name, ', ' ORDER BY name) FROM sources WHERE kind = 'release' AND EXISTS ("
        "            SELECT FROM source_results JOIN results ON results.id = result_id JOIN jobs ON jobs.id = job_id"
        "            WHERE source_id = sources.id AND campaign_id = $1)) AS releases,"
        "       (SELECT string_agg(name, ', ' ORDER BY name) FROM campaigns JOIN sources USING (id)"
        "        WHERE base_id = $1 AND control <> 'cancelled'"
        "          AND (SELECT sum(queued + running) FROM tallies WHERE campaign_id = id) > 0) AS campaigns";
    const char *name = json_text(source, "name");
    g_autoptr(cJSON) needs = store_row(store, sql, PARAMETERS(json_text(source, "id")), error);
    if (json_get(needs, "releases"))
        return shoal_fail(error, "campaign %s measured results that these releases hold, so it stays: %s", name,
                          json_text(needs, "releases"));
    if (json_get(needs, "campaigns"))
        return shoal_fail(error, "%s %s is the base of campaigns that have not ended, so it stays: %s",
                          json_text(source, "kind"), name, json_text(needs, "campaigns"));
    return needs != NULL;
}
