#ifndef PERFDB_CSV_WRITER_H
#define PERFDB_CSV_WRITER_H

#include "perfdb/perfdb.h"

/* A header and one row for each entry. */
GBytes *csv_writer_encode(const struct perfdb *db);

/* One cell, which a spreadsheet reads as text. */
void csv_writer_put_text(GString *csv, const char *text, char separator);

#endif
