/* Verifies and times one config, in the measuring child. */
#ifndef AGENT_MEASURE_TRIAL_H
#define AGENT_MEASURE_TRIAL_H

#include "agent/measure/measurement.h"
#include "agent/measure/verifier.h"

#include <glib.h>

/* Returns whether this process is fit for another trial. */
bool trial_run(struct device *device, struct verifier *verifier, GBytes *code, const struct shoal_plan *plan,
               const struct effort *effort, struct measurement *measurement);

#endif
