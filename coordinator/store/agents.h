/* Agents, one row for each device. */
#ifndef COORDINATOR_STORE_AGENTS_H
#define COORDINATOR_STORE_AGENTS_H

#include "coordinator/store/store.h"

/* How one coordinator treats its agents. */
struct terms {
    char lease_s[32];
    bool tethered; /* they end with this connection */
};

/* `hello` is the request's text. */
bool agents_greet(struct store *store, const struct terms *terms, const char *hello, struct shoal_error *error);

/* Notes a sign of life. `*known` is false for an agent that never said hello, or has left. */
bool agents_touch(struct store *store, const struct terms *terms, const char *agent, bool *known,
                  struct shoal_error *error);

/* Its job goes back to the queue at once. */
bool agents_leave(struct store *store, const char *agent, struct shoal_error *error);

/* Does the same for every agent whose tether is gone. */
bool agents_drop_untethered(struct store *store, struct shoal_error *error);

/* The connected ones, as `shoal agents --json` gives them. */
cJSON *agents_list(struct store *store, struct shoal_error *error);

#endif
