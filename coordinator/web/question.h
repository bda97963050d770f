/* What an HTTP client asks. */
#ifndef COORDINATOR_WEB_QUESTION_H
#define COORDINATOR_WEB_QUESTION_H

#include "coordinator/store/paging.h"

/* Decoded, and valid UTF-8. */
struct question {
    char *text;  /* the same for all that ask the same */
    char **path; /* its segments, and then NULL */
    char *filter, *sort;
    struct paging paging; /* its `sort` is the client's text until question_check_sort has passed it */
};

/* `path` and what `parameter` gives are still encoded. Call question_clear even when it fails. */
bool question_read(const char *path, const char *(*parameter)(void *data, const char *name), void *data,
                   struct question *question, struct shoal_error *error);
void question_clear(struct question *question);

/* A * in the pattern stands for any one segment. */
bool question_matches(const struct question *question, const char *pattern);

/* Fails unless its `sort` is absent or among the fields, which end with NULL. */
bool question_check_sort(const struct question *question, const char *const *fields, struct shoal_error *error);

#endif
