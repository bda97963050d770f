/* A search decides which configs a job tries, and in what order. It measures nothing. */
#ifndef AGENT_SEARCH_SEARCH_H
#define AGENT_SEARCH_SEARCH_H

#include "kernels/space.h"

#include <glib.h>

struct proposal {
    int space;    /* among those that the search was given */
    size_t index; /* in that space */
};

struct search;

struct search_brief {
    const char *name; /* a campaign's --search */
    size_t budget;    /* 0 is no limit */
    uint64_t seed;
    /* Of struct proposal; either may be NULL. What was tried before counts towards the budget, and is not proposed. */
    const GArray *first, *tried;
};

/* No space may be empty, and all must outlive the search.
 *
 * The brief's first configs and every space's default come first, even past the budget. The spaces then take turns. */
struct search *search_new(const struct search_brief *brief, const struct space *spaces, int space_count,
                          struct shoal_error *error);
void search_free(struct search *search);

/* How many proposals there will be in all. */
size_t search_total(const struct search *search);

/* How many of them, at the start, no limit may cut. */
size_t search_required(const struct search *search);

/* False when there are no more. No config is proposed twice. */
bool search_next(struct search *search, struct proposal *proposal);

#endif
