/* The descriptions of the operators that this program knows: the built-in ones, and those of plug-ins. */
#ifndef COORDINATOR_INPUT_DESCRIPTIONS_H
#define COORDINATOR_INPUT_DESCRIPTIONS_H

#include "shoal_description.h"

/* Ends with NULL, as does `plugins` unless it is NULL. Free the list with g_free. */
const struct shoal_description **descriptions_load(char *const *plugins, struct shoal_error *error);

/* The one that a key, or a range's text, belongs to; or NULL. */
const struct shoal_description *descriptions_find(const struct shoal_description *const *descriptions, const char *key);

#endif
