/* Agents, one row for each device. */
#ifndef COORDINATOR_STORE_AGENTS_H
#define COORDINATOR_STORE_AGENTS_H

#include "coordinator/store/call.h"

bool agents_greet(struct store *store, const struct terms *terms, const struct call *hello, struct shoal_error *error);

/* Notes a sign of life of each, which renews any lease, and sets the calls' `caller`: {abilities, builder, drained,
 * sound, and "resting" with the cause of a quarantine}. Returns what owns those. */
cJSON *agents_touch(struct store *store, const struct terms *terms, const GPtrArray *calls, struct shoal_error *error);

/* Their jobs go back to the queue at once. */
bool agents_leave(struct store *store, const GPtrArray *goodbyes, struct shoal_error *error);

/* Does the same for every agent whose tether is gone. */
bool agents_drop_untethered(struct store *store, struct shoal_error *error);

/* Takes back the jobs of the connected devices of that name, which then leave. Gives {name, devices, jobs}. */
cJSON *agents_drain(struct store *store, const char *name, struct shoal_error *error);

/* The connected ones, as `shoal agents --json` gives them. */
cJSON *agents_list(struct store *store, struct shoal_error *error);

#endif
