/* Plans, as Shoal's side of the solver interface sees them. */
#ifndef KERNELS_PLAN_H
#define KERNELS_PLAN_H

#include "shoal_plugin.h"

/* For a plan that clears itself at the end of its scope. */
#define SCOPED_PLAN __attribute__((cleanup(plan_clear))) struct shoal_plan

void plan_clear(struct shoal_plan *plan);

/* All the text that the compiler gets, unless the plan was not filled whole. Free it with free. */
char *plan_text(const struct shoal_plan *plan, const struct shoal_target *target, struct shoal_error *error);

#endif
