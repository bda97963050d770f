/* Several files, read and merged by target. */
#ifndef PERFDB_FILE_SET_H
#define PERFDB_FILE_SET_H

#include "perfdb/perfdb.h"
#include "shoal_error.h"

struct file_set {
    char *const *paths; /* ends with NULL */
    const char *target; /* in place of the files' own, or NULL */
    bool one_target;    /* as with `target`, files of different targets are refused, and a file need not name its own */
    bool prefer_last, skip_bad;
};

/* A perfdb for each target. Flaws go to the log, and it fails if there is nothing in any file. A find-db's times belong
 * with the params of the perf-db that has its folder and name. */
GPtrArray *file_set_read(const struct file_set *set, struct shoal_error *error);

#endif
