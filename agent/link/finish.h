/* The request that ends a job, as either engine writes it. */
#ifndef AGENT_LINK_FINISH_H
#define AGENT_LINK_FINISH_H

#include "agent/link/lease.h"

#include <stdint.h>

/* With its lists empty, and no state. With no lease it is not to be sent. */
cJSON *finish_new(const struct lease *lease);

/* `message` may be NULL. */
void finish_set_state(cJSON *finish, const char *state, const char *message);

/* No solver takes the problem. `barred`: one would but for the campaign's constraints, and with a workspace of
 * `least_workspace` bytes unless that is 0. */
void finish_set_unsupported(cJSON *finish, bool barred, uint64_t least_workspace);

/* Why the solver has no result. */
void finish_add_reason(cJSON *finish, const char *solver, const char *reason);

#endif
