/* A request from its arrival to its reply. */
#ifndef COORDINATOR_DISPATCH_REQUEST_H
#define COORDINATOR_DISPATCH_REQUEST_H

#include "coordinator/dispatch/listener.h"
#include "core/message.h"

struct request {
    nng_msg *envelope;
    size_t bytes; /* about the memory that it takes */

    enum message_type type;
    cJSON *message;   /* checked, and without its access token; NULL when it was malformed */
    char *token_hash; /* of that token; "" for none */
    cJSON *reply;
};

/* Takes the envelope. A malformed request has its reply already. */
struct request *request_read(nng_msg *envelope);

/* Sends the reply, and frees the request. */
void request_answer(struct request *request, struct listener *listener);

/* With no reply, so its sender asks again. */
void request_drop(struct request *request);

#endif
