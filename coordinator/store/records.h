/* Records: the results of one job of the MIOpen engine. */
#ifndef COORDINATOR_STORE_RECORDS_H
#define COORDINATOR_STORE_RECORDS_H

#include "coordinator/store/call.h"

/* Of the finishes that have ended their jobs. */
bool records_keep(struct store *store, const GPtrArray *finishes, struct shoal_error *error);

/* What the jobs behind a source's records found, as [{key, compared_all, wrong: [solver]}]. */
cJSON *records_verdicts(struct store *store, const cJSON *source, const char *target, struct shoal_error *error);

#endif
