/* What a perf-db holds for one problem and solver. The texts belong to whoever filled it. */
#ifndef PERFDB_ENTRY_H
#define PERFDB_ENTRY_H

#include <stdbool.h>
#include <stdint.h>

struct perfdb_entry {
    const char *key;
    const char *solver, *solver_version, *config;
    const char *compiler, *model; /* what the times were measured with */
    float time_ms;
    float default_ms; /* 0 when the default config has no time */
    uint64_t workspace;
    bool deterministic, verified;

    /* A .shoal file holds none of these. */
    bool has_spread, disturbed, cold;
    float spread;
};

#endif
