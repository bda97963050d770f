/* How one perfdb differs from another, for each key and solver and for each kernel. */
#ifndef PERFDB_DIFF_H
#define PERFDB_DIFF_H

#include "perfdb/perfdb.h"

/* The entries of one key. */
struct record {
    const struct perfdb_entry *entries;
    size_t count;
};

/* NULL if it has none for that solver. */
const struct perfdb_entry *record_find(struct record record, const char *solver);

/* Visits every key of either, in order. A record is empty on the side that lacks its key. */
void perfdb_pair_records(const struct perfdb *before, const struct perfdb *after,
                         void (*visit)(struct record before, struct record after, void *data), void *data);

enum change {
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_FASTER,
    CHANGE_SLOWER,
    CHANGE_PARAMS,
    CHANGE_OTHER, /* the workspace, the algorithm, whether there is a time, or a kernel's code */
    CHANGES,
};

/* It is of entries or of kernels. What was added has no before, and what was removed no after. */
struct difference {
    enum change change;
    const struct perfdb_entry *before, *after;
    const struct perfdb_kernel *kernel_before, *kernel_after;
};

/* Of struct difference, in the order of the keys. An entry has one for each way in which it changed. */
GArray *perfdb_diff(const struct perfdb *before, const struct perfdb *after);

#endif
