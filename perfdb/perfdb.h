/* The entries, intervals and kernels of one target, in memory. Every format is read into this, and written from it. */
#ifndef PERFDB_PERFDB_H
#define PERFDB_PERFDB_H

#include "perfdb/entry.h"

#include <glib.h>

enum {
    PERFDB_MOST_SOLVERS = 1000 /* in one record of a text file. Work on a record is quadratic */
};

typedef struct perfdb {
    const char *target; /* "" when it is not known */
    bool opencl;        /* the times are of MIOpen's OpenCL back end */
    GArray *entries, *intervals, *kernels;
    GPtrArray *chunks; /* of GStringChunk: they own the texts and the blobs */
} perfdb_t;

struct perfdb *perfdb_new(const char *target);

/* An empty one with the same target, which shares the ownership of all texts. */
struct perfdb *perfdb_new_within(const struct perfdb *other);

void perfdb_free(struct perfdb *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(perfdb_t, perfdb_free)

/* Copies that last as long as `db`. Equal texts share one, so `perfdb_keep` is cheaper for what seldom repeats. */
const char *perfdb_intern(struct perfdb *db, const char *text);
const char *perfdb_keep(struct perfdb *db, const void *bytes, size_t size);

static inline struct perfdb_entry *perfdb_entry(const struct perfdb *db, size_t index)
{
    return &g_array_index(db->entries, struct perfdb_entry, index);
}

static inline struct perfdb_kernel *perfdb_kernel(const struct perfdb *db, size_t index)
{
    return &g_array_index(db->kernels, struct perfdb_kernel, index);
}

static inline struct perfdb_interval *perfdb_interval(const struct perfdb *db, size_t index)
{
    return &g_array_index(db->intervals, struct perfdb_interval, index);
}

static inline bool perfdb_kernel_is_own(const struct perfdb_kernel *kernel)
{
    return g_str_has_prefix(kernel->name, PERFDB_OWN_KERNEL);
}

static inline bool perfdb_is_empty(const struct perfdb *db)
{
    return db->entries->len == 0 && db->kernels->len == 0;
}

/* Each copies the texts, and a kernel's blob. */
void perfdb_add_entry(struct perfdb *db, const struct perfdb_entry *entry);
void perfdb_add_kernel(struct perfdb *db, const struct perfdb_kernel *kernel);
void perfdb_add_interval(struct perfdb *db, const struct perfdb_interval *interval);

/* Moves all that `other` holds to the end of `db`, and frees `other`, which must share its texts with no third. Its
 * intervals replace all of the same range. */
void perfdb_absorb(struct perfdb *db, struct perfdb *other);

/* Puts entries in the byte order of their keys, then fastest first, with those that have no time last, and kernels in
 * the order of `perfdb_compare_kernels`, equal ones as they were. Intervals go by range, and then by size. All that
 * takes a perfdb expects this order. */
void perfdb_sort(struct perfdb *db);
int perfdb_compare_kernels(const void *left, const void *right);

/* A record is the entries of one key. Gives the index after the one that begins at `first`. */
size_t perfdb_record_end(const struct perfdb *db, size_t first);

size_t perfdb_count_records(const struct perfdb *db);

/* The index at which the key's record begins, or else the count of entries. */
size_t perfdb_find(const struct perfdb *db, const char *key);

/* The solver's entry in the record that begins at `first`, or NULL. */
struct perfdb_entry *perfdb_find_solver(const struct perfdb *db, size_t first, const char *solver);

#endif
