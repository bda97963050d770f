/* Makes one perfdb of several. */
#ifndef PERFDB_MERGE_H
#define PERFDB_MERGE_H

#include "perfdb/perfdb.h"

struct merge_part {
    struct perfdb *db;
    int params_from; /* the part that holds the params with which this one's times were measured, or -1 */
};

/* For each key and solver the faster entry wins, or with `prefer_last` the later part's. An entry with no time never
 * beats one that has a time, and among such entries and among kernels the later wins.
 *
 * Then each perf record goes to every problem that has its perf key, as MIOpen would use it, and stays under its perf
 * key only if there is no such problem. Takes the parts' perfdbs, of which there must be one at least. */
struct perfdb *perfdb_merge(const struct merge_part *parts, size_t count, bool prefer_last);

#endif
