/* The coordinator: answers agents over nng, and expires leases. It keeps nothing that is not in the store, so it may be
 * killed at any moment, and several may serve one database. It runs on threads of its own. */
#ifndef COORDINATOR_DISPATCH_DISPATCHER_H
#define COORDINATOR_DISPATCH_DISPATCHER_H

#include "coordinator/store/store.h"

#define DEFAULT_LEASE_S 20

struct dispatcher_options {
    const char *url;
    double lease_s;
    /* For `shoal tune`: only this user's processes may connect, they end with this one, and they get no job until
     * `dispatcher_choose_campaign`. */
    bool local;
};

struct dispatcher;

/* Makes its own connection to the store's database. */
struct dispatcher *dispatcher_new(const struct store *store, const struct dispatcher_options *options,
                                  struct shoal_error *error);
void dispatcher_free(struct dispatcher *dispatcher);

/* Where it listens, with the port that it got if it asked for port 0. */
const char *dispatcher_url(const struct dispatcher *dispatcher);

/* From now on it gives out the jobs of the campaign with this id. Call it once at most. */
void dispatcher_choose_campaign(struct dispatcher *dispatcher, const char *id);

#endif
