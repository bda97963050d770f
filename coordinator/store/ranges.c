#include "coordinator/store/ranges.h"

#include "coordinator/input/descriptions.h"
#include "coordinator/store/enqueue.h"
#include "coordinator/store/grid.h"
#include "coordinator/store/noise.h"
#include "core/log.h"

/* Of struct listed_problem, in the grid's order. */
static GPtrArray *list_points(const struct range *range, struct shoal_error *error)
{
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)listed_free);
    for (int number = 0; number < range_grid_count(range); number++) {
        int places[RANGE_MOST_SPANS];
        int64_t sizes[RANGE_MOST_SPANS];
        struct problem problem;
        range_grid_point(range, number, places, sizes);
        if (!range_problem_at(range, sizes, &problem, error))
            return NULL;
        g_ptr_array_add(points, listed_new(&problem));
    }
    return g_steal_pointer(&points);
}

/* A new point's job takes the place in the list of the next smaller one. */
static const char place_sql[] =
    "WITH own AS (UPDATE ranges SET text = $2 WHERE id = $1 RETURNING campaign_id, target),"
    "     point AS (SELECT problem.*, own.*, given.* FROM own, unnest($4::text[], $5::text[]) AS given (key, sizes),"
    "               LATERAL (SELECT id, cost FROM problems WHERE key = given.key COLLATE \"C\" LIMIT 1) AS problem),"
    "     added AS (INSERT INTO jobs (campaign_id, target, problem_id, position, occurrences, cost)"
    "               SELECT campaign_id, target, id, coalesce(("
    "                   SELECT position FROM range_points JOIN jobs ON jobs.id = job_id"
    "                   WHERE range_id = $1 AND jobs.cost <= point.cost ORDER BY jobs.cost DESC LIMIT 1), 1), 1, cost"
    "               FROM point ON CONFLICT DO NOTHING RETURNING id),"
    "     linked AS (INSERT INTO range_points SELECT $1, id FROM added"
    "                UNION ALL SELECT $1, job.id FROM point, LATERAL ("
    "                    SELECT id FROM jobs WHERE (problem_id, target, campaign_id)"
    "                                            = (point.id, point.target, point.campaign_id) LIMIT 1) AS job"
    "                ON CONFLICT DO NOTHING),"
    "     outdated AS (DELETE FROM intervals USING own WHERE (source_id, intervals.target, range)"
    "                                                      = (campaign_id, own.target, $3) AND sizes <> ALL ($5))"
    "INSERT INTO intervals SELECT campaign_id, target, $3, sizes, key FROM point"
    " ON CONFLICT (source_id, target, range, sizes) DO UPDATE SET key = excluded.key";

static bool place(struct store *store, const char *id, const struct range *range, const GPtrArray *points,
                  const struct gaps *gaps, struct shoal_error *error)
{
    char text[RANGE_TEXT_SIZE];
    char identity[RANGE_TEXT_SIZE];
    g_autoptr(columns_t) given = columns_new("tt");
    for (guint number = 0; number < points->len; number++) {
        int places[RANGE_MOST_SPANS];
        int64_t sizes[RANGE_MOST_SPANS];
        range_grid_point(range, (int)number, places, sizes);
        g_autofree char *interval = grid_interval(range, gaps, places);
        columns_text(given, ((const struct listed_problem *)points->pdata[number])->key);
        columns_text(given, interval);
    }
    range_write(range, true, text);
    range_write(range, false, identity);
    return store_run_of(store, place_sql, PARAMETERS(id, text, identity), given, error);
}

bool ranges_add(struct store *store, const char *campaign, const char *target, const struct range *range,
                struct shoal_error *error)
{
    static const char sql[] = "INSERT INTO ranges (campaign_id, target, text) VALUES ($1, $2, '') RETURNING id::text";
    g_autoptr(GPtrArray) points = list_points(range, error);
    g_autoptr(cJSON) row = points ? store_row(store, sql, PARAMETERS(campaign, target), error) : NULL;
    return row && place(store, json_text(row, "id"), range, points, &(struct gaps){0}, error);
}

/* A row for each key, in their order. Trials compare only with the other trials of their job. */
static cJSON *load_outcomes(struct store *store, const cJSON *row, const GPtrArray *points, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT state IN ('queued', 'running') AS pending, best.solver || ' ' || best.config AS winner,"
        "       to_json(ARRAY(SELECT solver || ' ' || config FROM ("
        "           SELECT *, min(time_ms) OVER () AS least FROM trials WHERE job_id = best.job_id AND outcome = 'ok')"
        "           AS timed WHERE time_ms <= least * (1 + $3::float8))) AS close"
        " FROM unnest($4::text[]) WITH ORDINALITY AS given (key, n) LEFT JOIN LATERAL ("
        "     SELECT jobs.* FROM problems JOIN jobs ON problem_id = problems.id"
        "     WHERE key = given.key COLLATE \"C\" AND (campaign_id, target) = ($1, $2) LIMIT 1) AS job ON true"
        " LEFT JOIN LATERAL ("
        "     SELECT * FROM results WHERE (problem_id, target) = (job.problem_id, $2)"
        "       AND (SELECT true FROM source_results WHERE (source_id, result_id) = ($1, results.id))"
        "     ORDER BY time_ms, solver LIMIT 1) AS best ON true ORDER BY n";
    char noise[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(noise, sizeof noise, noise_of_target(json_text(row, "target")));
    g_autoptr(columns_t) keys = columns_new("t");
    for (guint i = 0; i < points->len; i++)
        columns_text(keys, ((const struct listed_problem *)points->pdata[i])->key);
    return store_rows_of(store, sql, PARAMETERS(json_text(row, "campaign"), json_text(row, "target"), noise), keys,
                         error);
}

/* `*grown` becomes whether it has more points now. An operator may refuse a size between two that it takes. */
static bool refine_once(struct store *store, const cJSON *row, struct range *range, bool *grown,
                        struct shoal_error *error)
{
    *grown = false;
    g_autoptr(GPtrArray) points = list_points(range, error);
    g_autoptr(cJSON) outcomes = points ? load_outcomes(store, row, points, error) : NULL;
    g_autoptr(GPtrArray) by_number = g_ptr_array_new();
    for (cJSON *outcome = outcomes ? outcomes->child : NULL; outcome; outcome = outcome->next) {
        if (json_flag(outcome, "pending"))
            return true;
        g_ptr_array_add(by_number, outcome);
    }
    if (!outcomes)
        return false;
    const struct gaps gaps = grid_judge(range, (const cJSON *const *)by_number->pdata);
    struct range finer = *range;
    struct shoal_error refusal;
    g_autoptr(GPtrArray) more = grid_split(&finer, &gaps) > 0 ? list_points(&finer, &refusal) : NULL;
    if (!more)
        return place(store, json_text(row, "id"), range, points, &gaps, error);
    *range = finer;
    *grown = true;
    return enqueue_problems(store, more, error) &&
           place(store, json_text(row, "id"), range, more, &(struct gaps){0}, error);
}

/* The new points may all be jobs that have ended already. */
static bool refine(struct store *store, const struct terms *terms, const cJSON *row, struct shoal_error *error)
{
    const char *text = json_text(row, "text");
    const struct shoal_description *description = descriptions_find(terms->descriptions, text);
    struct shoal_error cause = {"give its operator's --plugin to shoal serve"};
    struct range range;
    if (!description || !range_read(description, text, &range, &cause)) {
        log_warning("the range %s gets no more points: %s", text, cause.text);
        return true;
    }
    bool refined = true;
    for (bool grown = true; refined && grown;)
        refined = refine_once(store, row, &range, &grown, error);
    return refined;
}

/* Of two coordinators that end a range's last jobs, the one that waited for the lock sees both. */
bool ranges_refine(struct store *store, const struct terms *terms, const GPtrArray *finishes, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT id::text, campaign_id::text AS campaign, target, text FROM ranges"
        " WHERE id = ANY (ARRAY(SELECT range_id FROM range_points WHERE job_id = ANY ($1::bigint[])))"
        " ORDER BY ranges.id FOR NO KEY UPDATE";
    g_autoptr(columns_t) jobs = columns_new("i");
    for (guint i = 0; i < finishes->len; i++)
        if (((const struct call *)finishes->pdata[i])->ranged)
            columns_members(jobs, ((const struct call *)finishes->pdata[i])->message, "job", NULL);
    g_autoptr(cJSON) rows = store_rows_of(store, sql, NO_PARAMETERS, jobs, error);
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, rows)
        if (!refine(store, terms, row, error))
            return false;
    return rows != NULL;
}
