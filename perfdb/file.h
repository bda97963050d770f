/* Reads and writes a file of any format, plain or compressed, as its name says. */
#ifndef PERFDB_FILE_H
#define PERFDB_FILE_H

#include "perfdb/file_name.h"
#include "perfdb/flaws.h"
#include "perfdb/perfdb.h"

/* Fails only if the file as a whole cannot be read: the caller judges the flaws. One that holds nothing fails too,
 * unless bad input is skipped or it is a user file, since MIOpen leaves empty ones. A perf-db's entries are under their
 * perf keys, and those of a user file have its version as their solver version. */
struct perfdb *perfdb_file_read(const char *path, struct flaws *flaws, struct shoal_error *error);

/* The same, but it may leave out all except the entries of `keys`, which end with NULL. */
struct perfdb *perfdb_file_read_keys(const char *path, char *const *keys, struct flaws *flaws,
                                     struct shoal_error *error);

/* `db` must be what perfdb/view.h gives for the format. Equal contents always give equal bytes. */
GBytes *perfdb_file_encode(const struct perfdb *db, const struct file_name *name, struct shoal_error *error);

#endif
