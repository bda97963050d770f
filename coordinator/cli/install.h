/* shoal export --install-user */
#ifndef COORDINATOR_CLI_INSTALL_H
#define COORDINATOR_CLI_INSTALL_H

#include "coordinator/cli/options.h"
#include "perfdb/perfdb.h"

/* The one version of MIOpen that the results name, or "". Fails if they name several. */
const char *install_tuned_version(const struct perfdb *db, struct shoal_error *error);

/* Merges MIOpen's results in `db` into its user files, and changes none of them until all have been read. `files` is as
 * in file_output.h, and an item gets a "backup". For a file that has them already it is {path, unchanged}. */
bool install_user(const struct perfdb *db, const struct options *options, cJSON *files, struct shoal_error *error);

#endif
