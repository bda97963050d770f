/* The configs that a model forecasts. In a large space they are a part, so that a trial's cost does not grow with it.
 */
#ifndef AGENT_SEARCH_SHORTLIST_H
#define AGENT_SEARCH_SHORTLIST_H

#include "agent/search/table.h"

#include <glib.h>

enum {
    SHORTLIST_MOST = 5000,
    SHORTLIST_CENTRES = 4,
};

/* Of size_t, the configs' indices: all, or else some that differ least from the centres, and a random sample. */
GArray *shortlist_make(const struct table *table, const int *const *centres, int centre_count, GRand *random);

#endif
