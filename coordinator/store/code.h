/* The fleet's code cache. Anything in it may vanish at any time, and then is compiled again. */
#ifndef COORDINATOR_STORE_CODE_H
#define COORDINATOR_STORE_CODE_H

#include "coordinator/store/call.h"

/* For a connection that writes nothing that must last. */
extern const char code_session[];

/* Answers with a piece. If there is none, the first to ask compiles it, and the others are told to wait for it until it
 * leaves or its time is up. */
bool code_fetch(struct store *store, const struct terms *terms, struct call *call, struct shoal_error *error);

/* Keeps a piece. With the last one the code can be fetched, if it has the hash that was promised. */
bool code_store(struct store *store, const struct call *call, struct shoal_error *error);

/* Answers with those of the keys that are there or being compiled. It changes nothing. */
bool code_stock(struct store *store, struct call *call, struct shoal_error *error);

/* Removes what was used longest ago, down to the limit. */
bool code_trim(struct store *store, int64_t most_bytes, struct shoal_error *error);

#endif
