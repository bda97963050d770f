/* The wire protocol: JSON objects over nng REQ/REP. The tables in message.c are its definition.
 *
 * Agents ask and the coordinator answers. Every request is safe to receive twice. A reply that holds "error" refuses
 * the request: for now if "retry" is true, and for good otherwise. */
#ifndef CORE_MESSAGE_H
#define CORE_MESSAGE_H

#include "core/json.h"

enum {
    PROTOCOL_VERSION = 1,
    MESSAGE_MAX_BYTES = 4 << 20,
    MESSAGE_MAX_TRIALS = 200, /* in one report; with the longest messages, still under the limit above */
};

#define DEFAULT_COORDINATOR_URL "tcp://127.0.0.1:7461"

enum message_type {
    MESSAGE_HELLO,   /* announces a device and its solvers */
    MESSAGE_CLAIM,   /* asks for a job; gets the same one again while it holds one */
    MESSAGE_REPORT,  /* renews a lease, and brings the newest trials */
    MESSAGE_FINISH,  /* ends a job */
    MESSAGE_GOODBYE, /* hands back any job */
};

/* `agent` is the UUID that a device keeps for the life of its process. */
cJSON *message_new(enum message_type type, const char *agent);

/* Parses a request and checks every field of it. */
cJSON *message_read(const char *text, size_t size, enum message_type *type, struct shoal_error *error);

/* Parses the reply to a request of that type, and checks every field of it. A refusal is a well-formed reply. */
cJSON *message_read_reply(const char *text, size_t size, enum message_type type, struct shoal_error *error);

cJSON *message_refusal(const char *cause, bool retry);

#endif
