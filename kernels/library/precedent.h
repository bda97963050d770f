/* Whether what won on another problem is a better bet here than the default.
 *
 * A solver's guess follows from how its tiles fit the shape and fill the device. Where it differs between two problems,
 * so does what is fast, however near their sizes are. */
#ifndef KERNELS_LIBRARY_PRECEDENT_H
#define KERNELS_LIBRARY_PRECEDENT_H

#include "kernels/registry.h"
#include "perfdb/shoal_reader.h"

struct pick {
    const struct shoal_solver *solver;
    struct shoal_config config;
};

/* Of one problem. */
struct precedents {
    const struct registry *registry;
    const struct shoal_target *target;
    struct pick untuned; /* the first solver that applies, with its guess */
    int passed_over;
};

struct precedents precedents_start(const struct registry *registry, const struct shoal_target *target,
                                   const struct problem *problem);

/* Ask for winners that are valid here, nearest first. `winner` is what the reader's `entry` names. */
bool precedents_accept(struct precedents *precedents, const struct shoal_reader *reader,
                       const struct perfdb_entry *entry, const struct pick *winner);

/* Whether so many were passed over that the rest are not worth the time. */
bool precedents_are_spent(const struct precedents *precedents);

#endif
