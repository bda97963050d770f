/* A process that outlives a killed agent just long enough to clean up after a driver. A death signal would reach only
 * the driver itself, and neither its children nor its folder. */
#ifndef AGENT_MIOPEN_KEEPER_H
#define AGENT_MIOPEN_KEEPER_H

#include "shoal_error.h"

#include <glib.h>

struct keeper {
    GPid pid; /* 0 when there is none */
    int pipe; /* its end is the agent's death */
};

/* From now on the agent's death kills the process group and removes the folder. */
bool keeper_start(struct keeper *keeper, GPid group, const char *folder, struct shoal_error *error);

/* It then does nothing. */
void keeper_dismiss(struct keeper *keeper);

/* shoal-agent --child keeper */
bool keeper_child_run(struct shoal_error *error);

#endif
