/* Which part of a table is wanted. A page of it is {total, rows}, as docs/api.md has it. */
#ifndef COORDINATOR_STORE_PAGING_H
#define COORDINATOR_STORE_PAGING_H

#include "coordinator/store/store.h"

enum {
    PAGING_MOST_OFFSET = 10000,
    PAGING_MOST_LIMIT = 500,
};

struct paging {
    const char *filter; /* "" for all rows */
    const char *sort;   /* one of the table's fields, which is no user's text, or NULL for its own order */
    bool descending;
    int offset, limit;
};

/* Runs a query that ends with "OFFSET $2 LIMIT $3", and has the id as $1 and the filter as $4.
 * `total` counts the rows without a filter. */
cJSON *paging_query(struct store *store, const char *sql, const char *id, const struct paging *paging, double total,
                    struct shoal_error *error);

/* Takes the rows. A total below 0 is not known. */
cJSON *paging_page(double total, cJSON *rows);

#endif
