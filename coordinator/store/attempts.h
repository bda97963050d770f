/* What a source has tried on a target, and what failed. Each `source` is from `sources_find`. */
#ifndef COORDINATOR_STORE_ATTEMPTS_H
#define COORDINATOR_STORE_ATTEMPTS_H

#include "coordinator/store/store.h"

/* {pins: {CAMPAIGN_ID: {miopen, compiler, solvers: {name: version}, asked: [name]}}}: of the campaign itself, or of
 * those behind a release. */
cJSON *attempts_pins(struct store *store, const cJSON *source, const char *target, struct shoal_error *error);

/* Each job that has ended: its key, campaign's id, state, message, and failures as struct attempt has them. */
bool attempts_stream(struct store *store, const cJSON *source, const char *target,
                     void (*take)(const char *const *cells, void *data), void *data, struct shoal_error *error);

/* Each config that worked before and fails after: its key, solver, config and cause. */
bool attempts_newly_failing(struct store *store, const cJSON *before, const cJSON *after, const char *target,
                            void (*take)(const char *const *cells, void *data), void *data, struct shoal_error *error);

#endif
