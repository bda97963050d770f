/* The code cache that the coordinators keep for all agents. Without an answer from it the agent compiles for itself.
 * `agent` is the UUID of the device that wants the code. Both functions block. */
#ifndef AGENT_COMPILE_FLEET_CACHE_H
#define AGENT_COMPILE_FLEET_CACHE_H

#include "agent/link/link.h"

enum fleet_answer {
    FLEET_HAS_IT,
    FLEET_IS_ON_IT, /* another agent is compiling it: ask again soon */
    FLEET_LACKS_IT, /* others now wait for `fleet_cache_put` */
};

/* Sets `*code` to what has the promised hash. With no `code`, nothing is downloaded. */
enum fleet_answer fleet_cache_get(struct link *link, const char *agent, const char *key, GBytes **code);

/* NULL code tells those who wait that it did not compile. Returns whether the fleet has the code now. */
bool fleet_cache_put(struct link *link, const char *agent, const char *key, GBytes *code);

#endif
