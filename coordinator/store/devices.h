/* How the fleet's devices fare, those that have lately fallen silent too. */
#ifndef COORDINATOR_STORE_DEVICES_H
#define COORDINATOR_STORE_DEVICES_H

#include "coordinator/store/store.h"

/* The rows of /api/fleet, those in trouble first. */
cJSON *devices_list(struct store *store, struct shoal_error *error);

/* {state: count} of such rows, with every state. */
cJSON *devices_by_state(const cJSON *devices);

#endif
