/* The solvers and operators of a process: the built-in ones, then each plug-in's. It never changes once made. */
#ifndef KERNELS_REGISTRY_H
#define KERNELS_REGISTRY_H

#include "core/problem.h"
#include "shoal_plugin.h"

struct registry;

/* `plugins` ends with NULL, and may itself be NULL. They stay loaded for the life of the process. */
struct registry *registry_new(const char *const *plugins, struct shoal_error *error);
void registry_free(struct registry *registry);

/* NULL when there is none. A solver's version is always filled in. */
const struct shoal_solver *registry_solver(const struct registry *registry, const char *name);
const struct shoal_solver *registry_solver_at(const struct registry *registry, int index);
const struct shoal_operator *registry_operator_at(const struct registry *registry, int index);

/* NULL when the key is of no known operator. It may be malformed. */
const struct shoal_operator *registry_operator_of(const struct registry *registry, const char *key,
                                                  struct shoal_error *error);

/* NULL when the key is of no known operator, or malformed. */
const struct shoal_operator *registry_read_key(const struct registry *registry, const char *key,
                                               struct problem *problem, struct shoal_error *error);

#endif
