/* Holds back the replies to claims that found no job, until there is news or a short time has passed. An idle agent so
 * costs little, and still starts at once. The reply is only its cue to claim again, so no job goes to an agent that has
 * died in the meantime. For one thread. */
#ifndef COORDINATOR_DISPATCH_LOBBY_H
#define COORDINATOR_DISPATCH_LOBBY_H

#include "coordinator/dispatch/request.h"

struct lobby;

struct lobby *lobby_new(struct listener *listener, double longest_s);

/* Sends the replies that are left. */
void lobby_free(struct lobby *lobby);

/* Takes a request that has its reply, and sends that now or later. */
void lobby_answer(struct lobby *lobby, struct request *request);

/* Sends all replies if there is `news`, and otherwise those whose time is up. */
void lobby_release(struct lobby *lobby, bool news);

#endif
