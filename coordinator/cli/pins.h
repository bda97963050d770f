#ifndef COORDINATOR_CLI_PINS_H
#define COORDINATOR_CLI_PINS_H

#include "core/json.h"

/* What a campaign's target is pinned to, in words. `target` has "compiler" and "solvers". Free it with g_free. */
char *pins_text(const cJSON *target);

/* Why no device is working on a target's queued jobs, or NULL. `target` is one of the status's. Free it with g_free. */
char *pins_obstacle(const cJSON *status, const cJSON *target);

#endif
