#include "coordinator/store/lessons.h"

#include "core/kin.h"

static int64_t family_of(const char *key)
{
    return (int64_t)likeness_of(key, NULL, 0, 0).family;
}

bool lessons_keep(struct store *store, const GPtrArray *finishes, struct shoal_error *error)
{
    static const char sql[] =
        "INSERT INTO lessons (shelf, token, campaign_id, job_id, problem_id, family, cost, key, model, cache_mode,"
        "                     lesson)"
        " SELECT shelf(reader, job.target, operator, solver, agent.solvers ->> solver), token, campaign_id, job.id,"
        "        problem_id, family, job.cost, key, model, given.cache_mode, lesson"
        " FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::bigint[])"
        "      AS given (job, solver, cache_mode, lesson, family),"
        "      LATERAL (SELECT * FROM jobs WHERE id = given.job LIMIT 1) AS job,"
        "      LATERAL (SELECT key, operator FROM problems WHERE id = problem_id LIMIT 1) AS problem,"
        "      LATERAL (SELECT model, solvers FROM agents WHERE id = agent_id LIMIT 1) AS agent,"
        "      LATERAL (SELECT 0 UNION ALL SELECT id FROM campaigns WHERE id = campaign_id AND afresh)"
        "      AS readers (reader)";
    g_autoptr(columns_t) given = columns_new("ittti");
    for (guint i = 0; i < finishes->len; i++) {
        const struct call *call = finishes->pdata[i];
        const cJSON *result = NULL;
        cJSON_ArrayForEach (result, json_get(call->message, "results")) {
            if (json_flag(call->message, "disturbed") || !*json_text(result, "lesson"))
                continue;
            columns_members(given, call->message, "job", NULL);
            columns_members(given, result, "solver", "cache_mode", "lesson", NULL);
            columns_integer(given, family_of(call->key));
        }
    }
    return store_run_of(store, sql, NO_PARAMETERS, given, error);
}

/* "shelves" has each solver's name under its shelf. */
static const char asker_sql[] =
    "SELECT key, dimensions, cost, model, (campaign).cache_mode,"
    "       (SELECT jsonb_object_agg(shelf(CASE WHEN (campaign).afresh THEN (campaign).id ELSE 0 END,"
    "                                      target, operator, solver, version), solver)"
    "        FROM jsonb_each_text(solvers) AS solvers (solver, version))::text AS shelves,"
    "       EXISTS (SELECT FROM build_marks AS mark"
    "               WHERE (campaign_id, mark.target) = ((campaign).id, job.target) AND builder"
    "                 AND (-mark.queue_cost, job_id) >= (SELECT -queue_cost, id FROM jobs WHERE id = job.id)) AS built"
    " FROM job_as_seen($1, $2) AS job, LATERAL (SELECT * FROM problems WHERE id = problem_id LIMIT 1) AS problem";

/* The first 48 problems of a shelf's family on one side of the asker. A problem has a row for each time that it was
 * tuned, and the inner limit bounds what those cost. */
// clang-format off
#define SIDE(column, beyond, direction) \
    "(SELECT problem_id FROM (" \
    "    SELECT DISTINCT * FROM (" \
    "        SELECT " column ", problem_id FROM lessons WHERE shelf = own::uuid AND family = $2 AND " column beyond \
    "        ORDER BY 1 " direction ", 2 " direction " LIMIT 384) AS taught" \
    "    ORDER BY 1 " direction ", 2 " direction " LIMIT 48) AS side) UNION ALL "

/* Keys that are close share their leading dimensions. The newest lessons serve a family that has none yet.
 * "shelves" has a bit for each that a problem was found on. */
static const char pool_sql[] =
    "SELECT problem.*, shelves FROM ("
    "    SELECT problem_id, bit_or(1::bigint << (n % 52)::integer) AS shelves"
    "    FROM jsonb_object_keys($1) WITH ORDINALITY AS shelves (own, n), LATERAL ("
             SIDE("key", " >= $3", "ASC") SIDE("key", " < $3", "DESC")
             SIDE("cost", " >= $4", "ASC") SIDE("cost", " < $4", "DESC")
    "        (SELECT problem_id FROM lessons WHERE shelf = own::uuid ORDER BY token DESC LIMIT 32)) AS candidate"
    "    GROUP BY problem_id ORDER BY problem_id) AS pool,"
    " LATERAL (SELECT id, key, dimensions, cost FROM problems WHERE id = problem_id LIMIT 1) AS problem";
// clang-format on

/* It leaves out the texts that are certain not to fit. With no condition on the shelf that an index could serve, the
 * plan holds even while the table has no statistics. */
static const char texts_sql[] =
    "SELECT n, json_object_agg(solver, lesson ORDER BY solver) AS lessons FROM ("
    "    SELECT n, solver, lesson, sum(octet_length(lesson)) OVER (ORDER BY n) AS bytes"
    "    FROM unnest($6::bigint[]) WITH ORDINALITY AS kept (problem, n), LATERAL ("
    "        SELECT DISTINCT ON (1) $1::jsonb ->> shelf::text AS solver, lesson FROM lessons"
    "        WHERE problem_id = problem AND $1 ? shelf::text AND job_id <> $2"
    "        ORDER BY 1, model = $3 DESC, cache_mode = $4 DESC, token DESC) AS best) AS taught"
    " WHERE bytes <= $5 GROUP BY n ORDER BY n";

/* The members of "dimensions" are in the description's order. Returns their count. */
static int read_dimensions(const cJSON *problem, double dimensions[SHOAL_MAX_DIMENSIONS])
{
    int count = 0;
    const cJSON *dimension = NULL;
    cJSON_ArrayForEach (dimension, json_get(problem, "dimensions"))
        if (count < SHOAL_MAX_DIMENSIONS)
            dimensions[count++] = dimension->valuedouble;
    return count;
}

static struct likeness place(const cJSON *problem)
{
    double dimensions[SHOAL_MAX_DIMENSIONS];
    int count = read_dimensions(problem, dimensions);
    return likeness_of(json_text(problem, "key"), dimensions, count, json_number(problem, "cost"));
}

/* An array of struct kin, whose items are rows of the pool. Each solver's nearest goes before all others: one that
 * searches have left out for being slow has few lessons, and would be tried again as soon as those were not the
 * nearest. */
static GArray *choose_nearest(const cJSON *asker, const cJSON *pool)
{
    const struct likeness own = place(asker);
    GArray *kin = g_array_new(FALSE, FALSE, sizeof(struct kin));
    for (const cJSON *problem = pool->child; problem; problem = problem->next) {
        const struct likeness other = place(problem);
        g_array_append_vals(kin, &(struct kin){.item = problem, .distance = likeness_distance(&own, &other)}, 1);
    }
    kin_sort(kin);
    uint64_t seen = 0;
    for (guint i = 0; i < kin->len; i++) {
        struct kin *near = &g_array_index(kin, struct kin, i);
        uint64_t shelves = (uint64_t)json_number(near->item, "shelves");
        near->favoured = (shelves & ~seen) != 0;
        seen |= shelves;
    }
    kin_keep_nearest(kin);
    return kin;
}

/* Takes the lessons out of `texts`, whose rows number `nearest` from 1. */
static void add_neighbours(cJSON *neighbours, const GArray *nearest, cJSON *texts)
{
    g_autoptr(cJSON) all = cJSON_CreateArray();
    g_autoptr(GArray) fitting = g_array_new(FALSE, FALSE, sizeof(struct kin));
    for (cJSON *row = texts->child; row; row = row->next) {
        const struct kin *kin = &g_array_index(nearest, struct kin, (guint)json_number(row, "n") - 1);
        double dimensions[SHOAL_MAX_DIMENSIONS];
        int count = read_dimensions(kin->item, dimensions);
        cJSON *neighbour = json_append_object(all);
        json_add_text(neighbour, "key", json_text(kin->item, "key"));
        cJSON_AddItemToObject(neighbour, "dimensions", cJSON_CreateDoubleArray(dimensions, count));
        cJSON_AddNumberToObject(neighbour, "cost", json_number(kin->item, "cost"));
        cJSON_AddItemToObject(neighbour, "lessons", cJSON_DetachItemFromObjectCaseSensitive(row, "lessons"));
        g_autofree char *text = cJSON_PrintUnformatted(neighbour);
        g_array_append_vals(fitting, &(struct kin){neighbour, kin->distance, strlen(text) + 1, kin->favoured}, 1);
    }
    kin_keep_nearest(fitting);
    kin_sort(fitting);
    for (guint i = 0; i < fitting->len; i++)
        cJSON_AddItemToArray(neighbours,
                             cJSON_DetachItemViaPointer(all, (cJSON *)g_array_index(fitting, struct kin, i).item));
}

bool lessons_answer(struct store *store, struct call *call, struct shoal_error *error)
{
    const char *job = json_text(call->message, "job");
    cJSON *neighbours = cJSON_AddArrayToObject(call->reply, "neighbours");
    g_autoptr(cJSON) asker = store_row(store, asker_sql, PARAMETERS(job, call->agent), error);
    if (!json_get(asker, "shelves"))
        return asker != NULL;
    cJSON_AddBoolToObject(call->reply, "built", json_flag(asker, "built"));
    const char *shelves = json_text(asker, "shelves");
    g_autofree char *family = g_strdup_printf("%" G_GINT64_FORMAT, family_of(json_text(asker, "key")));
    g_autofree char *cost = cJSON_PrintUnformatted(json_get(asker, "cost"));
    g_autoptr(cJSON) pool =
        store_rows(store, pool_sql, PARAMETERS(shelves, family, json_text(asker, "key"), cost), error);
    if (!pool)
        return false;

    g_autoptr(GArray) nearest = choose_nearest(asker, pool);
    g_autoptr(columns_t) kept = columns_new("i");
    for (guint i = 0; i < nearest->len; i++)
        columns_integer(kept, (int64_t)json_number(g_array_index(nearest, struct kin, i).item, "id"));
    g_autofree char *most_bytes = g_strdup_printf("%d", NEIGHBOURS_MOST_BYTES);
    g_autoptr(cJSON) texts = store_rows_of(
        store, texts_sql,
        PARAMETERS(shelves, job, json_text(asker, "model"), json_text(asker, "cache_mode"), most_bytes), kept, error);
    if (texts)
        add_neighbours(neighbours, nearest, texts);
    return texts != NULL;
}
