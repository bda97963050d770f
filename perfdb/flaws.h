/* What a reader finds wrong with a file. It goes on after each flaw, so that one run names them all. */
#ifndef PERFDB_FLAWS_H
#define PERFDB_FLAWS_H

#include "shoal_error.h"

enum flaw {
    FLAW_HARMLESS, /* MIOpen reads it as it was meant */
    FLAW_MISREAD,  /* MIOpen skips or misreads it, and Shoal keeps what was meant */
    FLAW_SURPLUS,  /* MIOpen passes over it, and so does Shoal */
    FLAW_DAMAGE,   /* what was meant is unknown, so the whole line or row is left out */
};

struct flaws {
    /* `line` is a row's id in an SQLite file, and 0 for the file as a whole. */
    void (*found)(void *data, enum flaw flaw, const char *path, long line, const char *cause);
    void *data;
    bool thorough; /* also look for what only `shoal db check` reports */

    const char *path; /* the reader keeps these up to date */
    long line, damaged;
};

/* Always false. */
__attribute__((format(printf, 3, 4))) bool flaws_add(struct flaws *flaws, enum flaw flaw, const char *format, ...);

/* Flaws that go to the log, if they leave something out. Damage is an error, or with `skip_bad` a warning. */
struct flaws flaws_logged(bool skip_bad);

/* Fails if any of those was damage, and there was no `skip_bad`. */
bool flaws_conclude(const struct flaws *flaws, struct shoal_error *error);

#endif
