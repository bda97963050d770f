/* What a file of one format can hold of a perfdb. */
#ifndef PERFDB_VIEW_H
#define PERFDB_VIEW_H

#include "perfdb/file_name.h"
#include "perfdb/perfdb.h"

/* Problems with one perf key have different params for a solver. The entries are those of the perfdb that was viewed.
 */
struct collision {
    const char *perf_key;
    const struct perfdb_entry *chosen, *passed_over;
};

typedef struct view {
    struct perfdb
        *db;      /* it shares the texts of the one that was viewed, and perhaps the arrays, so it must not change */
    size_t own;   /* entries of Shoal's own solvers that were not asked for */
    size_t unfit; /* entries that belong in such a file, with a key, name or params that it cannot hold */
    GArray *collisions; /* of struct collision, in the order of their perf keys and solvers */
} view_t;

/* A find-db has the entries with an algorithm, and a perf-db those with params, under their perf keys. Of several it
 * has those of the problem that costs most: its best time multiplied by its occurrences. Shoal's own solvers come into
 * MIOpen's files only with `own_solvers`, and never form a user record by themselves. */
struct view view_of(const struct perfdb *db, const struct file_name *name, bool own_solvers);

void view_clear(struct view *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(view_t, view_clear)

#endif
