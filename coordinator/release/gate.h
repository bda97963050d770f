/* Decides what a release holds. docs/releases.md has the rules. */
#ifndef COORDINATOR_RELEASE_GATE_H
#define COORDINATOR_RELEASE_GATE_H

#include "coordinator/release/change.h"

struct gate_counts {
    /* Results. */
    size_t added, faster, renewed, kept, dropped;
    size_t uncompared; /* of the renewed: they have another device model or cache mode */
    size_t outdated;   /* of those that were carried over: the new results have another version of their solver */
    /* The base's problems that were carried over. */
    size_t untried, inexpressible;
};

/* Joins a later source with those before it, and takes it. Nothing is a regression here. */
void gate_join(struct holding *joined, struct holding *later);

/* The entries that ship, with the holdings' texts and ranks. Adds the regressions to `changes`. */
GArray *gate_pass(const struct holding *base, const struct holding *fresh, double noise, struct gate_counts *counts,
                  struct changes *changes);

#endif
