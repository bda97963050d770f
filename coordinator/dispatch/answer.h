/* What each request does to the store, and what its reply says. */
#ifndef COORDINATOR_DISPATCH_ANSWER_H
#define COORDINATOR_DISPATCH_ANSWER_H

#include "coordinator/dispatch/request.h"
#include "coordinator/store/call.h"

enum admission {
    ADMIT_ANYONE,
    ADMIT_ANYONE_UNTIL_TOKENS, /* until the database has had a token */
    ADMIT_TOKENS,
};

struct answerer {
    struct store *store;
    struct terms terms;
    enum admission admission;
};

/* Whether the type is one that moves no lease, for `answer_lookups`. */
bool answer_is_lookup(enum message_type type);

/* Fills in each reply. The requests are of different devices. They share one commit, which comes before any of them is
 * answered. One that the database refuses costs the others nothing. False if some must be asked again. */
bool answer_leases(const struct answerer *answerer, struct request **requests, size_t count);

/* Fills in each reply, one by one. */
void answer_lookups(const struct answerer *answerer, struct request **requests, size_t count);

#endif
