#ifndef COORDINATOR_STORE_MIGRATE_H
#define COORDINATOR_STORE_MIGRATE_H

#include "coordinator/store/store.h"

/* Applies the migrations of schema/ that the database lacks, in one transaction and under a lock. Refuses a database
 * that is newer than this program. It needs no right to write when there is nothing to do. */
bool migrate(struct store *store, struct shoal_error *error);

#endif
