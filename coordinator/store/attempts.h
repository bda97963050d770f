/* What a source has tried on a target, and what failed. Each `source` is from `sources_find`. */
#ifndef COORDINATOR_STORE_ATTEMPTS_H
#define COORDINATOR_STORE_ATTEMPTS_H

#include "coordinator/store/store.h"

/* {miopen, compiler, solvers: {name: version}, asked: [name]}. It is empty for what is no campaign of that target. */
cJSON *attempts_pin(struct store *store, const cJSON *source, const char *target, struct shoal_error *error);

/* Each job that has ended: its key, state, message, and failures as struct attempt has them. */
bool attempts_stream(struct store *store, const cJSON *source, const char *target,
                     void (*take)(const char *const *cells, void *data), void *data, struct shoal_error *error);

/* Each config that worked before and fails after: its key, solver, config and cause. */
bool attempts_newly_failing(struct store *store, const cJSON *before, const cJSON *after, const char *target,
                            void (*take)(const char *const *cells, void *data), void *data, struct shoal_error *error);

#endif
