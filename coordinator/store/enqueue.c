#include "coordinator/store/enqueue.h"

#include "coordinator/store/ranges.h"

enum {
    CHUNK = 2000, /* problems in one statement, so that neither side holds the whole list as parameters */
    LEAST_TO_SCOUT = 32,
    JOBS_FOR_A_SCOUT = 8,
    MOST_SCOUTS = 64,
};

/* Of the campaign. By then most kernels are compiled, so the scouts take as long as the jobs that they stand for. */
#define SCOUTS_AFTER 0.05

struct entry {
    const struct listed_problem *listed;
    guint position;
    const struct entry *scouts_after; /* NULL unless it is a scout */
};

/* The queue's order, so that the rows of jobs which run together lie together. All submissions share it, so they cannot
 * deadlock on their problems. */
static int costliest_first(const void *left, const void *right)
{
    const struct listed_problem *a = ((const struct entry *)left)->listed;
    const struct listed_problem *b = ((const struct entry *)right)->listed;
    return a->cost != b->cost ? (a->cost < b->cost) - (a->cost > b->cost) : strcmp(a->key, b->key);
}

static struct entry *in_order(const GPtrArray *problems)
{
    struct entry *entries = g_new(struct entry, problems->len);
    for (guint i = 0; i < problems->len; i++)
        entries[i] = (struct entry){problems->pdata[i], i + 1, NULL};
    qsort(entries, problems->len, sizeof *entries, costliest_first);
    return entries;
}

/* The costliest jobs say little about how long the others take, so an even sample of those goes early. */
static void choose_scouts(struct entry *entries, guint count)
{
    if (count < LEAST_TO_SCOUT)
        return;
    double whole = 0;
    for (guint i = 0; i < count; i++)
        whole += entries[i].listed->cost + 1;
    guint ahead = 0;
    for (double progress = 0; progress < SCOUTS_AFTER; ahead++)
        progress += (1.0 / count + (entries[ahead].listed->cost + 1) / whole) / 2;
    guint scouts = MIN(count / JOBS_FOR_A_SCOUT, MOST_SCOUTS);
    for (guint i = 0; i < scouts; i++)
        entries[ahead + (guint)((i + 0.5) * (count - ahead) / scouts)].scouts_after = &entries[ahead - 1];
}

static bool add_problems(struct store *store, const struct entry *entries, guint count, struct shoal_error *error)
{
    static const char problems_sql[] =
        "INSERT INTO problems (key, operator, dimensions, cost)"
        " SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[])::json, unnest($4::float8[])"
        " ON CONFLICT DO NOTHING";
    g_autoptr(columns_t) problems = columns_new("tttn");
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        g_autoptr(cJSON) dimensions = listed_dimensions(entry->listed);
        g_autofree char *text = cJSON_PrintUnformatted(dimensions);
        columns_text(problems, entry->listed->key);
        columns_text(problems, entry->listed->description->name);
        columns_text(problems, text);
        columns_number(problems, entry->listed->cost);
    }
    return store_run_of(store, problems_sql, NO_PARAMETERS, problems, error);
}

bool enqueue_problems(struct store *store, const GPtrArray *problems, struct shoal_error *error)
{
    g_autofree struct entry *entries = in_order(problems);
    return add_problems(store, entries, problems->len, error);
}

static bool enqueue_chunk(struct store *store, const char *campaign, const cJSON *targets, const struct entry *entries,
                          guint count, struct shoal_error *error)
{
    static const char jobs_sql[] =
        "INSERT INTO jobs (campaign_id, target, problem_id, position, occurrences, cost, scout_cost)"
        " SELECT $1, $2, problem.id, position, occurrences, problem.cost, nullif(scout_cost, -1)"
        " FROM unnest($3::text[], $4::bigint[], $5::bigint[], $6::float8[])"
        "      AS listed (key, position, occurrences, scout_cost),"
        "      LATERAL (SELECT id, cost FROM problems WHERE key = listed.key COLLATE \"C\" LIMIT 1) AS problem";
    bool added = add_problems(store, entries, count, error);
    for (const cJSON *target = targets->child; added && target; target = target->next) {
        g_autoptr(columns_t) jobs = columns_new("tiin");
        for (const struct entry *entry = entries; entry < entries + count; entry++) {
            if (!listed_is_for(entry->listed, target->valuestring))
                continue;
            columns_text(jobs, entry->listed->key);
            columns_integer(jobs, entry->position);
            columns_integer(jobs, entry->listed->occurrences);
            columns_number(jobs, entry->scouts_after ? entry->scouts_after->listed->cost : -1);
        }
        added = store_run_of(store, jobs_sql, PARAMETERS(campaign, target->valuestring), jobs, error);
    }
    return added;
}

bool enqueue(struct store *store, const char *campaign, const cJSON *targets, const GPtrArray *problems,
             struct shoal_error *error)
{
    g_autofree struct entry *entries = in_order(problems);
    choose_scouts(entries, problems->len);
    /* The plans of foreign keys are kept, so none may count on a table being small. */
    if (!store_run_script(store, "SET LOCAL enable_seqscan = off", error))
        return false;
    for (guint i = 0; i < problems->len; i += CHUNK)
        if (!enqueue_chunk(store, campaign, targets, entries + i, MIN(CHUNK, problems->len - i), error))
            return false;
    for (guint i = 0; i < problems->len; i++)
        for (const GSList *range = ((const struct listed_problem *)problems->pdata[i])->ranges; range;
             range = range->next)
            for (const cJSON *target = targets->child; target; target = target->next)
                if (listed_is_for(problems->pdata[i], target->valuestring) &&
                    !ranges_add(store, campaign, target->valuestring, range->data, error))
                    return false;
    return true;
}
