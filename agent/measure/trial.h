/* Verifies and times one config, in the measuring child. */
#ifndef AGENT_MEASURE_TRIAL_H
#define AGENT_MEASURE_TRIAL_H

#include "agent/measure/measurement.h"
#include "agent/measure/timer.h"
#include "agent/measure/verifier.h"

/* A device, set up for one problem. */
struct stand {
    struct device *device;
    struct timer *timer;
    struct verifier *verifier;
};

/* Returns whether this process is fit for another trial. */
bool trial_run(const struct stand *stand, struct module *module, const struct shoal_plan *plan,
               const struct effort *effort, struct measurement *measurement);

#endif
