/* An export's manifest, which docs/files.md specifies. It holds no time and no path, so it is the same every time. */
#ifndef COORDINATOR_CLI_MANIFEST_H
#define COORDINATOR_CLI_MANIFEST_H

#include "core/json.h"
#include "perfdb/flaws.h"
#include "perfdb/perfdb.h"

#define MANIFEST_NAME "manifest.json"

enum {
    MANIFEST_VERSION = 1
};

/* `source` is from `sources_find`. */
cJSON *manifest_new(const cJSON *source);
void manifest_add_target(cJSON *manifest, const struct perfdb *db);

/* Lists the file `first` and those after it, which lie aside in the folder. Its own item goes to `output`. All are as
 * file_output.h has them. */
bool manifest_write(cJSON *manifest, const char *folder, const cJSON *first, cJSON *output, struct shoal_error *error);

/* Reports each file that is missing, has changed or is not listed. Gives the paths of the others; free them with
 * g_strfreev. Fails if the manifest itself cannot be read. */
char **manifest_verify(const char *path, struct flaws *flaws, struct shoal_error *error);

#endif
