/* shoal export --install-user */
#ifndef COORDINATOR_CLI_INSTALL_H
#define COORDINATOR_CLI_INSTALL_H

#include "coordinator/cli/options.h"
#include "core/json.h"
#include "perfdb/perfdb.h"

/* The one version of MIOpen that the results name, or "". Fails if they name several. */
const char *install_tuned_version(const struct perfdb *db, struct shoal_error *error);

/* Merges MIOpen's results in `db` with the user's files. `verdicts` is from `records_verdicts`. `files` is as in
 * file_output.h, and an item gets a "backup". For a file that has the results already it is {path, unchanged}. */
bool install_write(const struct perfdb *db, const cJSON *verdicts, const struct options *options, cJSON *files,
                   struct shoal_error *error);

#endif
