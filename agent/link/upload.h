/* Brings a result's code object to the database, where it stays as long as the result. */
#ifndef AGENT_LINK_UPLOAD_H
#define AGENT_LINK_UPLOAD_H

#include "agent/link/lease.h"
#include "perfdb/entry.h"

/* Sends it unless the database has it, and gives its digest; free that with g_free. One that cannot be kept gives NULL
 * and a warning, since a library compiles what it does not find. */
char *upload_kernel(struct lease *lease, const struct perfdb_kernel *kernel);

#endif
