/* The shoal-agent that `shoal tune` runs. It is the one beside this program, and it stops when this process dies. */
#ifndef COORDINATOR_CLI_LOCAL_AGENT_H
#define COORDINATOR_CLI_LOCAL_AGENT_H

#include "coordinator/cli/options.h"

struct local_agent;

/* Blocks until the coordinator at `url` knows all of its devices. */
struct local_agent *local_agent_start(const struct options *options, const char *url, int stop,
                                      struct shoal_error *error);

/* Lets it hand back its jobs, and waits for its end. Takes NULL. */
void local_agent_stop(struct local_agent *agent);

/* No other connected agent has it. */
const char *local_agent_name(const struct local_agent *agent);

/* Fails once it has ended. */
bool local_agent_check(struct local_agent *agent, struct shoal_error *error);

/* What `shoal-agent doctor` finds. */
cJSON *local_agent_findings(const struct options *options, struct shoal_error *error);

/* The MIOpenDriver that it would get. Free it with g_free. */
char *local_agent_find_driver(const struct options *options, struct shoal_error *error);

#endif
