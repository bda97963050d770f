/* A solver's space for one problem on one target, and the text of its configs. */
#ifndef KERNELS_SPACE_H
#define KERNELS_SPACE_H

#include "core/problem.h"
#include "shoal_plugin.h"

enum {
    CONFIG_TEXT_SIZE = 1024,
    SPACE_MAX_COMBINATIONS = 1 << 24, /* of a solver's values, valid or not */
};

/* What a config's plan must keep to. */
struct constraints {
    size_t max_workspace; /* bytes; SIZE_MAX is no limit */
    bool deterministic;
};

bool constraints_allow(const struct constraints *constraints, const struct shoal_plan *plan);

/* For a solver of the registry, of any operator. */
bool solver_applies(const struct shoal_solver *solver, const struct problem *problem,
                    const struct shoal_target *target);

struct space {
    struct shoal_config *configs;
    size_t count;
    size_t default_index; /* meaningless when the space is empty */
    bool spare;           /* the solver's own space was empty, and this is its looser one */
    bool narrowed;        /* the constraints keep valid configs out */
    size_t least_barred;  /* the smallest workspace of those that only their workspace keeps out; 0 if there are none */
};

/* The solver must apply. An empty space is no error. */
bool space_list(const struct shoal_solver *solver, const void *problem, const struct shoal_target *target,
                struct space *space, struct shoal_error *error);
/* The same, without the configs that break the constraints. The default is the nearest that is left. */
bool space_list_within(const struct shoal_solver *solver, const void *problem, const struct shoal_target *target,
                       const struct constraints *constraints, struct space *space, struct shoal_error *error);
void space_clear(struct space *space);

/* Whether it is in the space, of a solver that applies. */
bool config_is_valid(const struct shoal_solver *solver, const void *problem, const struct shoal_target *target,
                     const struct shoal_config *config, bool or_spare);

/* "tile=64,stages=3" */
void config_write(const struct shoal_solver *solver, const struct shoal_config *config, char text[CONFIG_TEXT_SIZE]);

/* Sets the parameters that the text names. It may be of another version of the solver, so the others are left as they
 * are, and what names no parameter is passed over. */
void config_read(const struct shoal_solver *solver, const char *text, struct shoal_config *config);

#endif
