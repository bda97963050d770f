/* Who may use the fleet: tokens, of which the database holds only hashes, and the database's own roles. */
#ifndef COORDINATOR_STORE_ACCESS_H
#define COORDINATOR_STORE_ACCESS_H

#include "coordinator/store/store.h"

/* Free it with g_free. */
char *access_hash(const char *token);

/* Fails if a token of that name is in force. A read-only one opens HTTP, and any other admits agents. */
bool access_add(struct store *store, const char *name, const char *token, bool read_only, struct shoal_error *error);

/* Its agents are dropped at once, their jobs queued again, and the code that they brought is removed. Gives {name,
 * devices}. */
cJSON *access_revoke(struct store *store, const char *name, struct shoal_error *error);

/* [{name, read_only, for, created_at, revoked_at, devices}] */
cJSON *access_list(struct store *store, struct shoal_error *error);

/* Gives {guarded: whether agents ever had a token, ids: {hash: id}} for those of the hashes that admit one. */
cJSON *access_look_up(struct store *store, struct columns *hashes, struct shoal_error *error);

/* {hash: true} for each read-only token that is in force. */
cJSON *access_readers(struct store *store, struct shoal_error *error);

/* Makes the roles of schema/roles.sql, and grants them their rights. */
bool access_make_roles(struct store *store, struct shoal_error *error);

/* Grants the rights again after a migration, if this database has the roles. */
bool access_renew_roles(struct store *store, struct shoal_error *error);

#endif
