/* Responds from the store, over one connection that is busy for a small share of the time. While that is plenty, every
 * response is new. When it is not, clients share responses, which grow older, and at last they wait. */
#ifndef COORDINATOR_WEB_READER_H
#define COORDINATOR_WEB_READER_H

#include "coordinator/web/question.h"
#include "coordinator/web/response.h"

struct reader;

/* Once `*closing` is set, nothing waits for its turn. */
struct reader *reader_new(const struct store *store, const gint *closing, struct shoal_error *error);
void reader_free(struct reader *reader);

/* Any thread may call it. */
struct response reader_respond(struct reader *reader, const struct question *question);

#endif
