/* Campaigns, imports and releases, which share one namespace. */
#ifndef COORDINATOR_STORE_SOURCES_H
#define COORDINATOR_STORE_SOURCES_H

#include "coordinator/store/store.h"

/* {id, name, kind, created_at, targets: [name], opencl: [name]}, and a release's made_from. Fails when there is no such
 * source. */
cJSON *sources_find(struct store *store, const char *name, struct shoal_error *error);

/* An array of {name, kind, created_at, targets}, oldest first. */
cJSON *sources_list(struct store *store, struct shoal_error *error);

/* The targets that any of them has, in order. Free them with g_strfreev. */
char **sources_targets(const GPtrArray *sources);

bool source_is(const cJSON *source, const char *kind);
const char *source_kind_with_article(const cJSON *source);

/* Fails if the source, which needs {id, name, kind}, may not be deleted. */
bool sources_check_unneeded(struct store *store, const cJSON *source, struct shoal_error *error);

#endif
