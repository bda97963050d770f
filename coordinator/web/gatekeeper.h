/* The read-only tokens. They are read from the store twice a second at most, whoever asks, and so is its health. */
#ifndef COORDINATOR_WEB_GATEKEEPER_H
#define COORDINATOR_WEB_GATEKEEPER_H

#include "coordinator/store/store.h"

struct gatekeeper;

struct gatekeeper *gatekeeper_new(const struct store *store, struct shoal_error *error);
void gatekeeper_free(struct gatekeeper *gatekeeper);

enum admittance {
    ADMITTED,
    REFUSED,
    STORE_IS_AWAY,
};

/* Any thread may call it. `token` may be NULL. */
enum admittance gatekeeper_judge(struct gatekeeper *gatekeeper, const char *token);

#endif
