#include "coordinator/store/sources.h"

#define TARGETS(condition)                                                                                             \
    "to_json(ARRAY(SELECT target FROM source_targets WHERE source_id = id" condition " ORDER BY target COLLATE "       \
    "\"C\"))"
#define SOURCE_COLUMNS "name, kind, to_json(created_at) AS created_at, " TARGETS("") " AS targets"

cJSON *sources_find(struct store *store, const char *name, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT id::text, " SOURCE_COLUMNS ", " TARGETS(" AND opencl") " AS opencl FROM sources WHERE name = $1";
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

bool source_is(const cJSON *source, const char *kind)
{
    return g_str_equal(json_text(source, "kind"), kind);
}
