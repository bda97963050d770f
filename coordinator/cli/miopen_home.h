/* Where MIOpen keeps its files for this user, and what they say of the application's version. */
#ifndef COORDINATOR_CLI_MIOPEN_HOME_H
#define COORDINATOR_CLI_MIOPEN_HOME_H

#include "perfdb/file_name.h"

#include <glib.h>

/* The version that the application's files are named for. `tuned` is that of the results, or "", and any other is
 * refused. `given` is the user's word for it, or NULL. Free it with g_free. */
char *miopen_home_version(const char *target, const char *tuned, const char *given, struct shoal_error *error);

/* The path of a user file, which need not exist. Free it with g_free. */
char *miopen_home_path(const struct file_name *name);

/* The folder of the system files, which is `given` unless that is NULL. Free it with g_free. */
char *miopen_system_folder(const char *given);

#endif
