/* Filters, sorts and pages rows that are in memory, of which there may be millions. */
#ifndef COORDINATOR_WEB_ROWS_H
#define COORDINATOR_WEB_ROWS_H

#include "coordinator/store/paging.h"

/* A text, or else a number, which is NAN for null. */
struct cell {
    const char *text;
    double number;
};

struct rows {
    const char *const *fields; /* that can be sorted by, and then NULL. Their texts are the ones filtered */
    size_t count;
    const void *data;
    struct cell (*cell)(const struct rows *rows, size_t row, int field);
    cJSON *(*json)(const struct rows *rows, size_t row);
    bool (*holds)(const struct rows *rows, size_t row, const char *filter); /* in other text of a row; may be NULL */
};

/* The paging's `sort` must be one of the fields, or NULL. */
cJSON *rows_page(const struct rows *rows, const struct paging *paging);

/* The same for an array of objects, which it frees. Their `targets` are filtered too. NULL gives NULL. */
cJSON *rows_page_of_json(cJSON *array, bool backwards, const char *const *fields, const struct paging *paging);

#endif
