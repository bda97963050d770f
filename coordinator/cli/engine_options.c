#include "coordinator/cli/engine_options.h"

bool engine_options_check(struct options *options, struct shoal_error *error)
{
    return !options->miopen_driver || json_get(options->settings, "engine") ||
           shoal_fail(error, "--miopen-driver needs --engine miopen");
}
