/* Pairs the entries of two holdings by key and solver, and says what became of each. The gate and `release diff` share
 * these verdicts. */
#ifndef COORDINATOR_RELEASE_PAIRING_H
#define COORDINATOR_RELEASE_PAIRING_H

#include "coordinator/release/holding.h"

enum verdict {
    VERDICT_SAME, /* within the noise, or with no time to compare */
    VERDICT_FASTER,
    VERDICT_SLOWER,
    VERDICT_ADDED,
    /* The others have no entry after. */
    VERDICT_UNTRIED,       /* no job could have given one */
    VERDICT_INEXPRESSIBLE, /* by the engine */
    VERDICT_STANDING,      /* a job passed the solver over, and the old result holds as well as ever */
    VERDICT_SUPERSEDED,    /* the old result no longer holds, and the problem is none the worse without it */
    VERDICT_LOST,
};

enum relation {
    RELATION_COMPARABLE,
    RELATION_RENEWED, /* another solver version or compiler, on the same model and in the same cache mode */
    RELATION_UNLIKE,  /* another model or cache mode */
    RELATION_IMPORTED,
};

struct pairing {
    const struct perfdb_entry *before, *after; /* one may be NULL */
    enum verdict verdict;
    enum relation relation; /* where both are there */
    bool failing;           /* the old config has failed since */
    bool suspect;           /* the new config has failed in the older source */
    /* With no entry after: it was its problem's fastest, and the problem has no result now, or is slower with `heir`.
     */
    bool missed;
    const struct perfdb_entry *heir;
    const struct attempt *attempt; /* that its solver could take part in, or NULL */
};

/* The pairings of one key. */
typedef void pairing_visit(const struct pairing *pairings, size_t count, void *data);

/* In the keys' order. A change must be larger than `noise`, a share of the time, and than the two spreads together. */
void pairings_walk(const struct holding *before, const struct holding *after, double noise, pairing_visit *visit,
                   void *data);

/* For each key and solver, the holding that tried it last counts as the one after. If neither did, the second does. */
void pairings_walk_by_age(const struct holding *first, const struct holding *second, pairing_visit *visit, void *data);

/* Of one with an attempt and no entry after: whether the old result has that attempt's version, compiler and model. */
bool pairing_still_holds(const struct pairing *pairing);

/* Why it has no entry after, or what bears on the two times. Free it with g_free. */
char *pairing_note(const struct pairing *pairing);

#endif
