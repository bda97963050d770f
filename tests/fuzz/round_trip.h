/* Properties of a perfdb that any reader has filled. */
#ifndef TESTS_FUZZ_ROUND_TRIP_H
#define TESTS_FUZZ_ROUND_TRIP_H

#include "perfdb/perfdb.h"

/* NULL if the file as a whole is refused. Damaged lines are passed over. */
struct perfdb *read_leniently(const char *path);

/* What a file of that name can hold of `db` comes back from it undamaged and equal, and then gives the same bytes.
 * Returns the file's path. */
const char *check_round_trip(const struct perfdb *db, const char *name);

#endif
