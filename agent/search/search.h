/* A search decides which configs a job tries, and in what order. It measures nothing. */
#ifndef AGENT_SEARCH_SEARCH_H
#define AGENT_SEARCH_SEARCH_H

#include "kernels/space.h"

struct proposal {
    int space;    /* among those that the search was given */
    size_t index; /* in that space */
};

struct search;

/* `name` is a campaign's --search. A `budget` of 0 is no limit. No space may be empty, and all must outlive the search.
 *
 * Every space's default comes first, even past the budget. The spaces then take turns. */
struct search *search_new(const char *name, const struct space *spaces, int space_count, size_t budget, uint64_t seed,
                          struct shoal_error *error);
void search_free(struct search *search);

/* How many proposals there will be in all. */
size_t search_total(const struct search *search);

/* False when there are no more. No config is proposed twice. */
bool search_next(struct search *search, struct proposal *proposal);

#endif
