/* What an agent and its children send each other over a socket: a JSON object and some bytes. */
#ifndef AGENT_CHILD_FRAME_H
#define AGENT_CHILD_FRAME_H

#include "core/json.h"

struct frame {
    cJSON *head;
    GBytes *body; /* may be NULL when sending */
};

#define SCOPED_FRAME __attribute__((cleanup(frame_clear))) struct frame
void frame_clear(struct frame *frame);

/* Takes a reference to the body, if there is one. */
struct frame frame_request(const char *action, GBytes *body);

/* False, with its cause, for the reply to a request that failed. */
bool frame_succeeded(const struct frame *reply, struct shoal_error *error);

enum transfer {
    TRANSFER_DONE,
    TRANSFER_BROKEN, /* the other side is gone, or sent nonsense */
    TRANSFER_LATE,
    TRANSFER_STOPPED,
};

struct channel {
    int socket;
    int stop;        /* from stop_watch, or -1 */
    gint64 deadline; /* in g_get_monotonic_time's terms; 0 for none */
};

enum transfer frame_send(const struct channel *channel, const struct frame *frame);
enum transfer frame_receive(const struct channel *channel, struct frame *frame);

#endif
