/* What a source of any kind holds, in the form that files are written from. */
#ifndef COORDINATOR_STORE_ENTRIES_H
#define COORDINATOR_STORE_ENTRIES_H

#include "coordinator/store/store.h"
#include "perfdb/perfdb.h"

/* `source` is from `sources_find`. With a `key`, only its entries. There are no kernels yet. */
struct perfdb *entries_load(struct store *store, const cJSON *source, const char *target, const char *key,
                            struct shoal_error *error);

bool entries_load_kernels(struct store *store, const cJSON *source, struct perfdb *db, struct shoal_error *error);

#endif
