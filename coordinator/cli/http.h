/* The flag --http of serve and tune. */
#ifndef COORDINATOR_CLI_HTTP_H
#define COORDINATOR_CLI_HTTP_H

#include "coordinator/cli/commands.h"
#include "coordinator/web/server.h"

/* `*web` stays NULL without the flag. `lent` says that --cert is there for the agents, so loopback does without it. */
bool http_start(const struct invocation *invocation, bool lent, struct web **web, struct shoal_error *error);

#endif
