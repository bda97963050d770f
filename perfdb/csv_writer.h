#ifndef PERFDB_CSV_WRITER_H
#define PERFDB_CSV_WRITER_H

#include "perfdb/entry.h"

#include <glib.h>

/* A header and one row for each entry, in the order given. */
GBytes *csv_writer_encode(const char *target, const struct perfdb_entry *entries, size_t count);

/* One cell, which a spreadsheet reads as text. */
void csv_writer_put_text(GString *csv, const char *text, char separator);

#endif
