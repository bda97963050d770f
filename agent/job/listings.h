/* The spaces that were listed last. Listing one can take longer than all its trials, and a job that was previewed need
 * not do it again. Any thread may call. */
#ifndef AGENT_JOB_LISTINGS_H
#define AGENT_JOB_LISTINGS_H

#include "core/problem.h"
#include "kernels/space.h"

struct listings;

struct listings *listings_new(void);
void listings_free(struct listings *listings);

/* As space_list_within. */
bool listings_get(struct listings *listings, const struct shoal_solver *solver, const struct problem *problem,
                  const struct shoal_target *target, const struct constraints *constraints, struct space *space,
                  struct shoal_error *error);

#endif
