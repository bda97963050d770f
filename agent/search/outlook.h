/* What similar problems say about a solver as a whole, beside its rivals. */
#ifndef AGENT_SEARCH_OUTLOOK_H
#define AGENT_SEARCH_OUTLOOK_H

#include "agent/search/search.h"

struct outlook {
    bool known;      /* some problem has compared it with a rival */
    double gap;      /* the logarithm of its best time over that of its best rival */
    double doubt;    /* the deviation of that */
    double about_ms; /* its best time on the nearest of them, scaled by their costs */
};

/* `best_ms` has each neighbour's best time in each space, neighbour by neighbour; 0 where there is none. */
struct outlook outlook_of(const struct search_brief *brief, const double *best_ms, int space);

#endif
