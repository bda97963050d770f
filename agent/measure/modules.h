/* The code that a measuring child has loaded. Configs and problems share it, and loading takes longer than a trial. */
#ifndef AGENT_MEASURE_MODULES_H
#define AGENT_MEASURE_MODULES_H

#include "kernels/device/device.h"

#include <glib.h>

struct modules;

struct modules *modules_new(struct device *device);
void modules_free(struct modules *modules);

/* It lasts until the next call at least. */
struct module *modules_get(struct modules *modules, GBytes *code, struct shoal_error *error);

#endif
