/* An MIOpenDriver on one GPU. */
#ifndef AGENT_MIOPEN_DRIVER_H
#define AGENT_MIOPEN_DRIVER_H

#include "core/stopwatch.h"
#include "shoal_error.h"
#include "shoal_target.h"

struct miopen_options {
    const char *driver; /* a path, or a name in PATH */
    const char *device; /* hip:N */
    int compilers;      /* 0 leaves that to MIOpen */
    double patience_s;  /* with a driver that shows no progress. 0: scaled with each job */
    int stop;
};

struct driver {
    char *path;
    char **environment; /* what all its runs share */
    double patience_s;
    int stop;
    struct shoal_target target;
    char *version;               /* as in the names of MIOpen's user files */
    struct stopwatch *measuring; /* runs while the driver does. Its owner sets it, and it may be NULL */
};

/* Runs a small problem, and learns the target and the version from the names of the files that it leaves. */
struct driver *driver_open(const struct miopen_options *options, struct shoal_error *error);
void driver_free(struct driver *driver);

#endif
