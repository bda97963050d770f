#ifndef COORDINATOR_CLI_PINS_H
#define COORDINATOR_CLI_PINS_H

#include "core/json.h"

/* What a campaign's target is pinned to, in words. `target` has "compiler" and "solvers". Free it with g_free. */
char *pins_text(const cJSON *target);

/* The same for a line that people read: it counts the solvers where they are many. */
char *pins_summary(const cJSON *target);

#endif
