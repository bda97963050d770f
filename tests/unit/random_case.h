/* A random problem that a convolution solver takes, with a config from its space. */
#ifndef TESTS_UNIT_RANDOM_CASE_H
#define TESTS_UNIT_RANDOM_CASE_H

#include "shoal_plugin.h"
#include "tests/unit/random_problem.h"

struct random_case {
    const struct shoal_solver *solver;
    const struct shoal_target *target;
    const struct limits *limits;

    struct style style;
    struct shoal_conv conv;
    struct shoal_config config, default_config;
};

/* Each fills the second group of fields from the first, and is false if many draws found nothing. */

/* With the direction and type of that turn, if the solver takes them. */
bool case_draw(struct random_case *drawn, GRand *random, int turn);

/* Another problem, and perhaps another config, that need the same code. */
bool case_draw_relative(struct random_case *drawn, GRand *random);

/* Whether its name promises that the solver takes some problems on the target. */
bool solver_is_meant_for(const struct shoal_solver *solver, const struct shoal_target *target);

/* A whole number that is not negative, from the environment. */
int number_from(const char *variable, int otherwise);

#endif
