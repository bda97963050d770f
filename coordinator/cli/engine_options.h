#ifndef COORDINATOR_CLI_ENGINE_OPTIONS_H
#define COORDINATOR_CLI_ENGINE_OPTIONS_H

#include "coordinator/cli/options.h"

/* Refuses the options that the campaign's engine cannot honour, and fits `options->settings` to that engine. */
bool engine_options_check(struct options *options, struct shoal_error *error);

#endif
