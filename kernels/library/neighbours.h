/* The tuned problems that can stand in for one that was not tuned. They are indexed at the first question, so a program
 * that asks only for tuned problems never pays for that. */
#ifndef KERNELS_LIBRARY_NEIGHBOURS_H
#define KERNELS_LIBRARY_NEIGHBOURS_H

#include "kernels/library/catalogue.h"
#include "kernels/registry.h"

struct neighbours;

/* What it is given must outlive it. */
struct neighbours *neighbours_new(const struct catalogue *catalogue, const struct registry *registry,
                                  struct shoal_error *error);
void neighbours_free(struct neighbours *neighbours);

/* The key lasts as long as the neighbours. Returns whether it wants no more. */
typedef bool neighbour_visit(const struct shoal_reader *reader, const char *key, void *data);

/* The points of the ranges that hold the problem: first those whose interval holds it, and then the nearest. */
bool neighbours_in_ranges(struct neighbours *neighbours, const struct problem *problem, neighbour_visit *visit,
                          void *data, struct shoal_error *error);

/* Those of its family, nearest first. A config for another type or direction may be valid, and still be far too slow.
 */
bool neighbours_nearest(struct neighbours *neighbours, const struct problem *problem, neighbour_visit *visit,
                        void *data, struct shoal_error *error);

#endif
