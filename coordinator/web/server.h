/* The dashboard, the API and the metrics over HTTP. It runs on threads of its own, shares no lock and no connection
 * with the dispatcher, and changes nothing. */
#ifndef COORDINATOR_WEB_SERVER_H
#define COORDINATOR_WEB_SERVER_H

#include "coordinator/store/store.h"

enum web_access {
    WEB_FOR_ANYONE,
    WEB_FOR_LOOPBACK, /* by name too, so that no other site's page can read it through a name of its own */
    WEB_FOR_TOKENS,
};

struct web_options {
    const char *address;           /* HOST:PORT, checked */
    const char *certificate, *key; /* files; NULL for no TLS */
    enum web_access access;
};

struct web;

/* Makes its own connections to the store's database. */
struct web *web_new(const struct store *store, const struct web_options *options, struct shoal_error *error);
void web_free(struct web *web);

/* With the port that it got. */
const char *web_url(const struct web *web);

#endif
