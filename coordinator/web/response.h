/* What an HTTP client gets. Whoever has one holds a reference to its body. */
#ifndef COORDINATOR_WEB_RESPONSE_H
#define COORDINATOR_WEB_RESPONSE_H

#include "coordinator/store/store.h"

struct response {
    unsigned status;
    const char *type;
    GBytes *body;
};

/* Takes the text. */
struct response response_text(unsigned status, const char *type, char *text);
struct response response_json(unsigned status, const cJSON *value);
__attribute__((format(printf, 2, 3))) struct response response_error(unsigned status, const char *format, ...);

/* That the database does not answer, and that an allowance is spent. */
struct response response_away(void);
struct response response_busy(void);

/* For a failure to read from the store, which may be NULL: either it is away, or it lacks what was asked for. */
struct response response_failure(const struct store *store, const struct shoal_error *error);

#endif
