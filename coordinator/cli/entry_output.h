/* Prints entries, of which there may be millions. */
#ifndef COORDINATOR_CLI_ENTRY_OUTPUT_H
#define COORDINATOR_CLI_ENTRY_OUTPUT_H

#include "core/json.h"
#include "perfdb/perfdb.h"

/* With the fields of `shoal results` that an entry has. What is not known is null. */
cJSON *entry_json(const struct perfdb_entry *entry, const char *target, bool best);

/* All entries of `dbs`, an array of perfdbs, as one JSON array or as tables. */
void entries_print(const GPtrArray *dbs, bool json);

#endif
