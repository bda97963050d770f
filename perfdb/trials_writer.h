/* A recorded space as CSV: the key, a column for each of one solver's parameters, and the time. */
#ifndef PERFDB_TRIALS_WRITER_H
#define PERFDB_TRIALS_WRITER_H

#include "shoal_error.h"

#include <glib.h>

struct recorded_trial {
    const char *key, *config, *outcome;
    double time_ms; /* 0 when it has none; the outcome is then written in its place */
};

/* Appends a row, and to an empty file first the header. Fails for a config with other parameters than the header. */
bool trials_writer_append(GString *csv, const struct recorded_trial *trial, struct shoal_error *error);

#endif
