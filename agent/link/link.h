/* The agent's way to its coordinators. It keeps to one while that answers, and then turns to the next. Any thread may
 * call. */
#ifndef AGENT_LINK_LINK_H
#define AGENT_LINK_LINK_H

#include "core/message.h"

struct link;

enum link_status {
    LINK_ANSWERED,
    LINK_UNANSWERED, /* worth asking again */
    LINK_REFUSED,    /* for good */
};

struct link_options {
    char **urls;                       /* ends with NULL */
    char *authority_file, *token_file; /* may be NULL */
};

struct link *link_new(const struct link_options *options, int stop, struct shoal_error *error);
void link_free(struct link *link);

/* Asks once, and waits some seconds; once a stop is asked for, a fraction of one. `reply` may be NULL. */
enum link_status link_ask(struct link *link, enum message_type type, const cJSON *request, cJSON **reply,
                          struct shoal_error *error);

/* Asks until there is an answer. Unanswered only when the agent is stopping. */
enum link_status link_insist(struct link *link, enum message_type type, const cJSON *request, cJSON **reply,
                             struct shoal_error *error);

/* Either of those. */
typedef enum link_status link_asker(struct link *link, enum message_type type, const cJSON *request, cJSON **reply,
                                    struct shoal_error *error);

/* For what the agent can do without: asks once, and not at all while no coordinator answers. NULL for no answer. */
cJSON *link_try(struct link *link, enum message_type type, const cJSON *request, struct shoal_error *error);

#endif
