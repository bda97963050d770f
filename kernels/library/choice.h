/* Chooses a problem's solver and config: its own, its interval's, its nearest neighbour's, or a default. */
#ifndef KERNELS_LIBRARY_CHOICE_H
#define KERNELS_LIBRARY_CHOICE_H

#include "kernels/library/handle.h"
#include "kernels/space.h"

struct choice {
    const struct shoal_solver *solver;
    struct shoal_config config;
    struct shoal_plan plan;
    enum shoal_origin origin;
    char key[SHOAL_KEY_SIZE], tuned_key[SHOAL_KEY_SIZE];
    float tuned_ms;
    bool outdated;
    bool passed_over; /* a winner that is valid here, for not suiting the problem */
};

/* From what the public functions take. */
bool choice_constraints(size_t max_workspace, unsigned flags, struct constraints *constraints,
                        struct shoal_error *error);

/* Clear `choice->plan` even when it fails. */
bool choice_make(const struct shoal *shoal, const struct problem *problem, const struct constraints *constraints,
                 struct choice *choice, struct shoal_error *error);

/* The same, but it passes over no winner. That is for a host that cannot compile a default, since files carry only the
 * winners' code. */
bool choice_make_tuned(const struct shoal *shoal, const struct problem *problem, const struct constraints *constraints,
                       struct choice *choice, struct shoal_error *error);

#endif
