/* Code objects on disk, one file each, shared by all agents that use the folder. A file begins with the SHA-256 of the
 * rest, so a damaged one is a miss. */
#ifndef AGENT_COMPILE_CODE_CACHE_H
#define AGENT_COMPILE_CODE_CACHE_H

#include "shoal_error.h"
#include "shoal_target.h"

#include <glib.h>

/* The hash of all that decides a code object: source, options, architecture and compiler. Free it with g_free. */
char *code_cache_key(const struct shoal_target *target, const char *compiler, const char *source);

/* NULL for a miss. */
GBytes *code_cache_get(const char *folder, const char *key);

bool code_cache_put(const char *folder, const char *key, GBytes *code, struct shoal_error *error);

#endif
