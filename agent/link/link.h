/* The agent's connection to its coordinators. It dials in the background and redials for ever. Any thread may call. */
#ifndef AGENT_LINK_LINK_H
#define AGENT_LINK_LINK_H

#include "core/message.h"

struct link;

enum link_status {
    LINK_ANSWERED,
    LINK_UNANSWERED, /* worth asking again */
    LINK_REFUSED,    /* for good */
};

/* `urls` ends with NULL. */
struct link *link_new(char *const *urls, int stop, struct shoal_error *error);
void link_free(struct link *link);

/* Asks once, and waits some seconds; once a stop is asked for, a fraction of one. `reply` may be NULL. */
enum link_status link_ask(struct link *link, enum message_type type, const cJSON *request, cJSON **reply,
                          struct shoal_error *error);

/* Asks until there is an answer. Unanswered only when the agent is stopping. */
enum link_status link_insist(struct link *link, enum message_type type, const cJSON *request, cJSON **reply,
                             struct shoal_error *error);

#endif
