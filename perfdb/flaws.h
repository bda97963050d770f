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
    void (*found)(const struct flaws *flaws, enum flaw flaw, const char *cause);
    void *data;
    bool thorough; /* also look for what only `shoal db check` reports */
    bool skip_bad;

    /* The reader keeps these up to date. */
    const char *path;
    long line; /* a row's id in an SQLite file; 0 for the file as a whole */
    long damaged;
};

/* Always false. */
__attribute__((format(printf, 3, 4))) bool flaws_add(struct flaws *flaws, enum flaw flaw, const char *format, ...);

/* FILE:LINE, or the file alone. Free it with g_free. */
char *flaws_place(const struct flaws *flaws);

/* Flaws that go to the log, if they leave something out. Damage is an error, or with `skip_bad` a warning. */
struct flaws flaws_logged(bool skip_bad);

/* Fails if any of those was damage, and there was no `skip_bad`. */
bool flaws_conclude(const struct flaws *flaws, struct shoal_error *error);

#endif
