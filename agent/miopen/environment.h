/* The variables that steer MIOpen. Free each list with g_strfreev. */
#ifndef AGENT_MIOPEN_ENVIRONMENT_H
#define AGENT_MIOPEN_ENVIRONMENT_H

#include "agent/miopen/run.h"

/* The agent's own, with one GPU visible, and without what would change a search or hide its outcome. */
char **environment_of_device(const struct miopen_options *options, struct shoal_error *error);

char **environment_of_run(const struct driver *driver, const struct errand *errand, const char *folder);

#endif
