#ifndef COORDINATOR_CLI_ENGINE_OPTIONS_H
#define COORDINATOR_CLI_ENGINE_OPTIONS_H

#include "coordinator/cli/options.h"

/* Refuses the options that mean nothing to the campaign's engine. `options->settings` must be there. */
bool engine_options_check(struct options *options, struct shoal_error *error);

#endif
