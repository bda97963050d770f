/* shoal export --install-user */
#ifndef COORDINATOR_CLI_INSTALL_H
#define COORDINATOR_CLI_INSTALL_H

#include "coordinator/cli/options.h"
#include "perfdb/perfdb.h"

/* The one version of MIOpen that the results name, or "". Fails if they name several. */
const char *install_tuned_version(const struct perfdb *db, struct shoal_error *error);

struct installation;

/* Merges MIOpen's results in `db`, which must outlive it, with the user's files. It changes none of them. `verdicts` is
 * from `records_verdicts`. */
struct installation *install_prepare(const struct perfdb *db, const cJSON *verdicts, const struct options *options,
                                     struct shoal_error *error);
void install_free(struct installation *installation);

/* `files` is as in file_output.h, and an item gets a "backup". For a file that has the results already it is
 * {path, unchanged}. */
bool install_write(const struct installation *installation, cJSON *files, struct shoal_error *error);

#endif
