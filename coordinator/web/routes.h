/* The routes of docs/api.md that are read straight from the store. */
#ifndef COORDINATOR_WEB_ROUTES_H
#define COORDINATOR_WEB_ROUTES_H

#include "coordinator/web/question.h"
#include "coordinator/web/response.h"

struct response routes_respond(struct store *store, const struct question *question);

#endif
