#include "coordinator/input/listed.h"

struct listed_problem *listed_new(const struct problem *problem)
{
    char key[SHOAL_KEY_SIZE];
    problem_key(problem, key);
    struct listed_problem *listed = g_new(struct listed_problem, 1);
    *listed = (struct listed_problem){*problem, g_strdup(key), .occurrences = 0};
    return listed;
}

void listed_free(struct listed_problem *listed)
{
    g_free(listed->key);
    g_slist_free(listed->targets);
    g_slist_free_full(listed->ranges, g_free);
    g_free(listed);
}

bool problem_is_for(const struct listed_problem *listed, const char *target)
{
    return !listed->targets || g_slist_find_custom(listed->targets, target, (GCompareFunc)strcmp);
}

bool listed_add_range(struct listed_problem *listed, const struct range *range, struct shoal_error *error)
{
    char identity[RANGE_TEXT_SIZE];
    char other[RANGE_TEXT_SIZE];
    range_write(range, false, identity);
    for (const GSList *at = listed->ranges; at; at = at->next) {
        struct range *known = at->data;
        range_write(known, false, other);
        if (!g_str_equal(identity, other))
            continue;
        for (int i = 0; i < range->count; i++)
            for (int point = 0; point < range->spans[i].count; point++)
                if (!span_add_point(&known->spans[i], range->spans[i].points[point]))
                    return shoal_fail(error, "with those of earlier lines, the range has over %d favourites",
                                      RANGE_MOST_POINTS - 2);
        return true;
    }
    listed->ranges = g_slist_append(listed->ranges, g_memdup2(range, sizeof *range));
    return true;
}

/* As digits, since cJSON prints a number slowly, and a large one wrongly. */
cJSON *listed_dimensions(const struct listed_problem *listed)
{
    const struct shoal_description *description = listed->problem.description;
    int64_t values[SHOAL_MAX_DIMENSIONS] = {0};
    description->dimensions(listed->problem.data, values);
    cJSON *dimensions = cJSON_CreateObject();
    for (int i = 0; i < SHOAL_MAX_DIMENSIONS && description->dimension_names[i]; i++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, values[i]);
        cJSON_AddItemToObjectCS(dimensions, description->dimension_names[i], cJSON_CreateRaw(digits));
    }
    return dimensions;
}

cJSON *listed_json(const struct listed_problem *listed)
{
    const struct shoal_description *description = listed->problem.description;
    cJSON *item = cJSON_CreateObject();
    json_add_text(item, "key", listed->key);
    json_add_text(item, "operator", description->name);
    cJSON_AddNumberToObject(item, "occurrences", (double)listed->occurrences);
    cJSON_AddNumberToObject(item, "cost", description->cost(listed->problem.data));
    cJSON_AddItemToObject(item, "dimensions", listed_dimensions(listed));
    cJSON *targets = listed->targets ? cJSON_AddArrayToObject(item, "targets") : NULL;
    for (const GSList *target = listed->targets; target; target = target->next)
        cJSON_AddItemToArray(targets, cJSON_CreateString(target->data));
    cJSON *ranges = listed->ranges ? cJSON_AddArrayToObject(item, "ranges") : NULL;
    for (const GSList *range = listed->ranges; range; range = range->next) {
        char text[RANGE_TEXT_SIZE];
        range_write(range->data, true, text);
        cJSON_AddItemToArray(ranges, cJSON_CreateString(text));
    }
    return item;
}
