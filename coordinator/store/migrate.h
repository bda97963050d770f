#ifndef COORDINATOR_STORE_MIGRATE_H
#define COORDINATOR_STORE_MIGRATE_H

#include "coordinator/store/store.h"

/* Whoever changes the schema holds this advisory lock. */
#define MIGRATE_LOCK "hashtext('shoal migrations')"

/* The schema's version in this program. */
int migrate_newest(void);

/* That of the database; 0 if it has no schema yet. */
bool migrate_read_version(struct store *store, int *version, struct shoal_error *error);

/* Fails for a version that is newer than this program's. */
bool migrate_check_version(int version, struct shoal_error *error);

/* Applies the migrations of schema/ that the database lacks, in one transaction and under the lock. Refuses a database
 * that is newer than this program. It needs no right to write when there is nothing to do. */
bool migrate(struct store *store, struct shoal_error *error);

#endif
