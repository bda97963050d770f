/* What jobs have learnt, for the searches of similar problems. The texts mean nothing to the coordinator. */
#ifndef COORDINATOR_STORE_LESSONS_H
#define COORDINATOR_STORE_LESSONS_H

#include "coordinator/store/call.h"

/* Those of finishes that have just ended their jobs, and were not disturbed. */
bool lessons_keep(struct store *store, const GPtrArray *finishes, struct shoal_error *error);

/* Adds the job's "neighbours" to the reply. Its cost does not grow with the number of lessons. */
bool lessons_answer(struct store *store, struct call *call, struct shoal_error *error);

#endif
