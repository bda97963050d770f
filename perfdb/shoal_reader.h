/* Reads a .shoal file in place. Opening checks the header and the directory, and a block is checked when first used, so
 * damage gives an error and never a wrong answer. Any number of threads may look up at once. */
#ifndef PERFDB_SHOAL_READER_H
#define PERFDB_SHOAL_READER_H

#include "perfdb/entry.h"
#include "shoal_error.h"

struct shoal_reader;

struct shoal_reader *shoal_reader_open(const char *path, struct shoal_error *error);
void shoal_reader_close(struct shoal_reader *reader);

const char *shoal_reader_target(const struct shoal_reader *reader);

/* Checks every block now. */
bool shoal_reader_check(struct shoal_reader *reader, struct shoal_error *error);

/* Calls `visit` with each of the key's entries, fastest first, and never for an absent key. An entry's texts last until
 * the file is closed. */
bool shoal_reader_find(struct shoal_reader *reader, const char *key,
                       void (*visit)(const struct perfdb_entry *entry, void *data), void *data,
                       struct shoal_error *error);

#endif
