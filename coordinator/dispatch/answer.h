/* What each request does to the store, and what its reply says. */
#ifndef COORDINATOR_DISPATCH_ANSWER_H
#define COORDINATOR_DISPATCH_ANSWER_H

#include "coordinator/store/agents.h"
#include "core/message.h"

struct answerer {
    struct store *store;
    struct terms terms;
    const char *campaign; /* the id of the only one whose jobs are given out; NULL for all */
};

struct request {
    enum message_type type;
    cJSON *message; /* checked; NULL when it was malformed */
    cJSON *reply;
};

/* Fills in each missing reply. All requests share one commit, which comes before any of them is answered. One that the
 * database refuses costs the others nothing. */
void answer_all(const struct answerer *answerer, struct request *requests, size_t count);

#endif
