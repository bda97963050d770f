/* Comparisons of two sources. One can take many seconds, so a thread works them out, one at a time. */
#ifndef COORDINATOR_WEB_COMPARER_H
#define COORDINATOR_WEB_COMPARER_H

#include "coordinator/release/change.h"
#include "coordinator/web/question.h"
#include "coordinator/web/response.h"

struct comparer;

/* It connects only while it compares. The store must outlive it. */
struct comparer *comparer_new(const struct store *store, const gint *closing);
void comparer_free(struct comparer *comparer);

/* To /api/comparisons/A/B. Any thread may call it, and it waits for a moment at most. */
struct response comparer_respond(struct comparer *comparer, const struct question *question);

/* What that route gives, from what comparison_run has. The changes must be sorted. */
cJSON *comparer_page(const cJSON *outcome, const struct changes *changes, const struct paging *paging);

#endif
