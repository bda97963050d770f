/* Sends replies on a thread of its own, while the next batch is in the database.
 *
 * It holds back the reply to a claim that found no job, until there is news or a short time has passed. An idle agent
 * so costs little, and still starts at once. That reply is only its cue to claim again, so no job goes to an agent that
 * has died in the meantime. */
#ifndef COORDINATOR_DISPATCH_OUTBOX_H
#define COORDINATOR_DISPATCH_OUTBOX_H

#include "coordinator/dispatch/request.h"

struct outbox;

struct outbox *outbox_new(struct listener *listener, double longest_hold_s);

/* Sends the replies that are left. */
void outbox_free(struct outbox *outbox);

/* Takes the batch, whose requests have their replies. `news` came before it, and releases what is held. It blocks only
 * while the batch before is still waiting. */
void outbox_put(struct outbox *outbox, GPtrArray *batch, bool news);

#endif
