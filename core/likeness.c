#include "core/likeness.h"

#include "core/hash.h"

#include <math.h>

/* A problem of another family teaches about as much as one of a very different shape. */
static const double other_family = 32;

/* The digits that follow two capitals are part of a word, as in FP16. */
char *likeness_family(const char *key)
{
    GString *family = g_string_new(NULL);
    bool in_word = false;
    for (const char *at = key; *at; at++) {
        if (!g_ascii_isdigit(*at))
            in_word = at > key && g_ascii_isupper(at[0]) && g_ascii_isupper(at[-1]);
        if (!g_ascii_isdigit(*at) || in_word)
            g_string_append_c(family, *at);
    }
    return g_string_free(family, FALSE);
}

/* Dimensions such as a padding can be 0. */
static float log_of(double value)
{
    return (float)copysign(log2(1 + fabs(value)), value);
}

struct likeness likeness_of(const char *key, const double *dimensions, int count, double cost)
{
    g_autofree char *family = likeness_family(key);
    struct likeness likeness = {.family = hash_bytes(family, strlen(family)), .count = count, .log_cost = log_of(cost)};
    for (int i = 0; i < count; i++)
        likeness.logs[i] = log_of(dimensions[i]);
    return likeness;
}

struct likeness likeness_of_problem(const struct problem *problem)
{
    const struct shoal_description *description = problem->description;
    char key[SHOAL_KEY_SIZE];
    int64_t values[SHOAL_MAX_DIMENSIONS];
    double dimensions[SHOAL_MAX_DIMENSIONS];
    int count = 0;
    problem_key(problem, key);
    description->dimensions(problem->data, values);
    for (; count < SHOAL_MAX_DIMENSIONS && description->dimension_names[count]; count++)
        dimensions[count] = (double)values[count];
    return likeness_of(key, dimensions, count, description->cost(problem->data));
}

double likeness_distance(const struct likeness *a, const struct likeness *b)
{
    double distance = (a->family != b->family) * other_family;
    for (int i = 0; i < MIN(a->count, b->count); i++)
        distance += (a->logs[i] - b->logs[i]) * (a->logs[i] - b->logs[i]);
    return distance + (a->log_cost - b->log_cost) * (a->log_cost - b->log_cost);
}

static int nearest_first(const void *left, const void *right)
{
    const struct kin *a = left;
    const struct kin *b = right;
    return (a->distance > b->distance) - (a->distance < b->distance);
}

void likeness_sort(GArray *kin)
{
    g_array_sort(kin, nearest_first);
}

static int favoured_first(const void *left, const void *right)
{
    int favour = ((const struct kin *)right)->favoured - ((const struct kin *)left)->favoured;
    return favour != 0 ? favour : nearest_first(left, right);
}

void likeness_keep_nearest(GArray *kin)
{
    guint kept = 0;
    g_array_sort(kin, favoured_first);
    for (size_t bytes = 0; kept < MIN(kin->len, NEIGHBOURS_MOST); kept++) {
        bytes += g_array_index(kin, struct kin, kept).bytes;
        if (bytes > NEIGHBOURS_MOST_BYTES)
            break;
    }
    g_array_set_size(kin, kept);
}
