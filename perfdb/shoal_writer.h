#ifndef PERFDB_SHOAL_WRITER_H
#define PERFDB_SHOAL_WRITER_H

#include "perfdb/entry.h"

#include <glib.h>

/* The bytes of a .shoal file. They depend on the entries alone, and not on their order. */
GBytes *shoal_writer_encode(const char *target, const struct perfdb_entry *entries, size_t count);

#endif
