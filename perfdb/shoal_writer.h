#ifndef PERFDB_SHOAL_WRITER_H
#define PERFDB_SHOAL_WRITER_H

#include "perfdb/perfdb.h"
#include "shoal_error.h"

/* The bytes of a .shoal file. */
GBytes *shoal_writer_encode(const struct perfdb *db, struct shoal_error *error);

#endif
