#include "coordinator/store/attempts.h"

cJSON *attempts_pins(struct store *store, const cJSON *source, const char *target, struct shoal_error *error)
{
    static const char sql[] = "SELECT json_object_agg(campaign_id, pin) AS pins"
                              " FROM source_pins WHERE (source_id, target) = ($1, $2)";
    return store_row(store, sql, PARAMETERS(json_text(source, "id"), target), error);
}

bool attempts_stream(struct store *store, const cJSON *source, const char *target,
                     void (*take)(const char *const *cells, void *data), void *data, struct shoal_error *error)
{
    static const char sql[] = "SELECT key, campaign_id, state, message, failures"
                              " FROM source_attempts($1, $2) JOIN problems ON problems.id = problem_id";
    return store_stream(store, sql, PARAMETERS(json_text(source, "id"), target), take, data, error);
}

bool attempts_newly_failing(struct store *store, const cJSON *before, const cJSON *after, const char *target,
                            void (*take)(const char *const *cells, void *data), void *data, struct shoal_error *error)
{
    static const char sql[] =
        "WITH failed AS MATERIALIZED ("
        "    SELECT problem_id, key, solver, config, min(outcome || ': ' || left(message, 300)) AS cause"
        "    FROM source_trials JOIN problems ON problems.id = problem_id"
        "    WHERE source_id = $2 AND target = $3 AND NOT passed GROUP BY problem_id, key, solver, config"
        "), tried AS ("
        "    SELECT problem_id, solver, config, bool_and(passed) AS passed"
        "    FROM source_trials JOIN failed USING (problem_id, solver, config)"
        "    WHERE source_id = $1 AND target = $3 GROUP BY problem_id, solver, config"
        ")"
        "SELECT key, solver, config, cause FROM failed LEFT JOIN tried USING (problem_id, solver, config)"
        " WHERE coalesce(passed, (key, solver, config) IN (SELECT key, solver, config FROM source_entries"
        "                                                  WHERE source_id = $1 AND target = $3 AND verified))"
        " ORDER BY key, solver COLLATE \"C\", config COLLATE \"C\"";
    return store_stream(store, sql, PARAMETERS(json_text(before, "id"), json_text(after, "id"), target), take, data,
                        error);
}
