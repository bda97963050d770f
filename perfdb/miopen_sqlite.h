/* MIOpen's SQLite perf-db. A flaw's line is the id of its row in the table perf_db. */
#ifndef PERFDB_MIOPEN_SQLITE_H
#define PERFDB_MIOPEN_SQLITE_H

#include "perfdb/flaws.h"
#include "perfdb/perfdb.h"

bool miopen_sqlite_read(const char *path, struct perfdb *db, struct flaws *flaws, struct shoal_error *error);

/* Every key must be a perf key of PERF_KEY_FIELDS fields. */
GBytes *miopen_sqlite_encode(const struct perfdb *db, struct shoal_error *error);

#endif
