/* How one source differs from another. */
#ifndef COORDINATOR_RELEASE_COMPARISON_H
#define COORDINATOR_RELEASE_COMPARISON_H

#include "coordinator/release/change.h"

struct comparison {
    const char *names[2];     /* before and after */
    double noise;             /* below 0 for each target's own */
    const GPtrArray *network; /* of struct listed_problem, or NULL */
};

/* Adds to `changes`. Gives {before, after, same, network}. The last is null, or has for each target {target, before_ms,
 * after_ms, problems, only_before, only_after, in_neither}: sums over the problems that both have, by occurrences. */
cJSON *comparison_run(struct store *store, const struct comparison *comparison, struct changes *changes,
                      struct shoal_error *error);

#endif
