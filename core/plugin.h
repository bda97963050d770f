#ifndef CORE_PLUGIN_H
#define CORE_PLUGIN_H

#include "shoal_description.h"

/* Loads a plug-in for the life of the process, and finds one of its tables, each of which begins with its ABI number.
 * `*table` is NULL when the plug-in has no such table. */
bool plugin_table(const char *path, const char *name, const void **table, struct shoal_error *error);

bool plugin_check_description(const struct shoal_description *description, struct shoal_error *error);

#endif
