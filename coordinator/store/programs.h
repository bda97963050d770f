/* PostgreSQL's own programs. */
#ifndef COORDINATOR_STORE_PROGRAMS_H
#define COORDINATOR_STORE_PROGRAMS_H

#include "shoal_error.h"

/* The first that exists of: the packaged one of that major version, the one on PATH, the newest packaged. `major` may
 * be 0 for any. Free it with g_free. */
char *programs_find(const char *name, int major, struct shoal_error *error);

/* The major version that it says it has, or 0 if it does not run. */
int programs_major(const char *path);

/* This process's, without the PG* variables, which may be meant for other databases. Free it with g_strfreev. */
char **programs_environment(void);

#endif
