/* What earlier work says about a job, so that none of it is done twice. */
#ifndef COORDINATOR_STORE_HISTORY_H
#define COORDINATOR_STORE_HISTORY_H

#include "coordinator/store/call.h"

/* Adds a page of "facts" to the reply, and "more". Only what is comparable on the caller's device counts, except that
 * the winners of the campaign's base always do. */
bool history_answer(struct store *store, struct call *call, struct shoal_error *error);

#endif
