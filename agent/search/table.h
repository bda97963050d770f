/* A solver's space, as a search sees it. */
#ifndef AGENT_SEARCH_TABLE_H
#define AGENT_SEARCH_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define SEARCH_NO_DEFAULT SIZE_MAX

enum {
    SEARCH_MOST_PARAMETERS = 64
};

/* It is not empty, and no config is in it twice. */
struct table {
    const int *values; /* a config has the first `parameter_count` of each `stride` */
    size_t stride, count;
    int parameter_count;
    uint64_t named; /* a bit for each parameter whose numbers stand for names, and have no order */
    size_t default_index;
};

static inline const int *table_row(const struct table *table, size_t index)
{
    return table->values + index * table->stride;
}

/* A random number that depends on the config and not on its problem. So a campaign's problems draw the same configs
 * wherever their spaces overlap, and share the compiled code. */
uint64_t table_draw(const struct table *table, size_t index, uint64_t seed);

#endif
