/* What a source of any kind holds, in the form that files are written from. */
#ifndef COORDINATOR_STORE_ENTRIES_H
#define COORDINATOR_STORE_ENTRIES_H

#include "coordinator/store/store.h"
#include "perfdb/perfdb.h"

/* `source` is from `sources_find`. With a `key`, only its entries, and no intervals. There are no kernels yet. */
struct perfdb *entries_load(struct store *store, const cJSON *source, const char *target, const char *key,
                            struct shoal_error *error);

/* MIOpen's, and with `own` the code of the winners among Shoal's own solvers. */
bool entries_load_kernels(struct store *store, const cJSON *source, bool own, struct perfdb *db,
                          struct shoal_error *error);

/* How many of those winners have no code. */
bool entries_count_codeless(struct store *store, const cJSON *source, const char *target, double *count,
                            struct shoal_error *error);

#endif
