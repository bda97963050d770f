/* The solvers and operators that this agent has: libshoal's, then each plug-in's. It never changes once made. */
#ifndef AGENT_REGISTRY_H
#define AGENT_REGISTRY_H

#include "core/json.h"
#include "core/problem.h"
#include "shoal_plugin.h"

struct registry;

/* `plugins` ends with NULL, and may itself be NULL. */
struct registry *registry_new(char *const *plugins, struct shoal_error *error);
void registry_free(struct registry *registry);

/* Its version is always filled in. */
const struct shoal_solver *registry_solver(const struct registry *registry, const char *name);

/* NULL when the key is of no known operator, or malformed. */
const struct shoal_operator *registry_read_key(const struct registry *registry, const char *key,
                                               struct problem *problem, struct shoal_error *error);

/* An object of each solver's name and version. */
cJSON *registry_versions(const struct registry *registry);

/* An array of the operators' names. */
cJSON *registry_operators(const struct registry *registry);

#endif
