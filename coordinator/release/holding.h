/* What a source has for one target, and what it has tried there. */
#ifndef COORDINATOR_RELEASE_HOLDING_H
#define COORDINATOR_RELEASE_HOLDING_H

#include "coordinator/store/store.h"
#include "perfdb/perfdb.h"

/* A job that has ended. */
struct attempt {
    gint64 campaign;  /* its id, which grows with time */
    bool inherited;   /* by a release */
    const cJSON *pin; /* {miopen, compiler, solvers, asked} */
    const char *state, *message;
    const char *failures; /* a newline, and then "SOLVER CONFIG\n" for each config whose last trial failed */
    struct attempt *earlier;
};

typedef struct holding {
    struct perfdb *db;    /* an entry's rank is the number that its source was loaded with */
    GHashTable *attempts; /* by key */
    GPtrArray *parts;     /* what those point to */
} holding_t;

/* `source` is from `sources_find`. */
struct holding *holding_load(struct store *store, const cJSON *source, const char *target, uint32_t rank,
                             struct shoal_error *error);
struct holding *holding_new(const char *target);
void holding_free(struct holding *holding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(holding_t, holding_free)

/* Takes `later`, which must have been loaded, with its attempts and texts. `entries` replace those of both. */
void holding_absorb(struct holding *holding, struct holding *later, GArray *entries);

/* The newest attempt at the entry's problem that its solver could take part in, or NULL. */
const struct attempt *holding_attempt(const struct holding *holding, const struct perfdb_entry *entry);

/* Whether any attempt saw the entry's config fail, with the entry's version of the solver. */
bool holding_saw_fail(const struct holding *holding, const struct perfdb_entry *entry);

/* Whether any config of the entry's solver failed. */
bool attempt_saw_solver_fail(const struct attempt *attempt, const struct perfdb_entry *entry);

/* The version of the entry's solver that the attempt had, or "". */
const char *attempt_version(const struct attempt *attempt, const struct perfdb_entry *entry);

#endif
