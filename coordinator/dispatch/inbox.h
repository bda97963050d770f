/* Requests that wait for one thread, which takes all that have arrived while it was busy as one batch. So commits are
 * batched under load, and immediate otherwise. */
#ifndef COORDINATOR_DISPATCH_INBOX_H
#define COORDINATOR_DISPATCH_INBOX_H

#include "coordinator/dispatch/request.h"

struct inbox;

struct inbox *inbox_new(void);
void inbox_free(struct inbox *inbox);

/* Takes the request. A full inbox drops it, which bounds the coordinator's memory. Never blocks. */
void inbox_put(struct inbox *inbox, struct request *request);

/* Waits a moment at most, so it may be empty. Unless `repeats`, a device's second request stays for the next batch. */
GPtrArray *inbox_take(struct inbox *inbox, bool repeats);

#endif
