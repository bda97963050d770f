/* Makes a release, in one transaction. */
#ifndef COORDINATOR_RELEASE_ASSEMBLY_H
#define COORDINATOR_RELEASE_ASSEMBLY_H

#include "coordinator/release/change.h"

struct assembly {
    const char *name;
    char *const *from; /* ends with NULL */
    const char *base;  /* may be NULL */
    double noise;      /* below 0 for each target's own */
    bool allow_regressions, dry_run;
};

/* Gives {name, created, targets: [{target, problems, entries, and the gate's counts}]}, and adds the regressions to
 * `changes`. Regressions that are not allowed are no failure here: the release is then not created. */
cJSON *assembly_run(struct store *store, const struct assembly *assembly, struct changes *changes,
                    struct shoal_error *error);

#endif
