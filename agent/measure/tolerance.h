/* The numerical side of verification: how far from the reference an output may be, and what the exact inputs look like.
 * docs/verification.md gives the reasoning. */
#ifndef AGENT_MEASURE_TOLERANCE_H
#define AGENT_MEASURE_TOLERANCE_H

#include "agent/measure/check_arguments.h"
#include "shoal_plugin.h"

/* Sets the three terms of the tolerance for random inputs. */
void tolerance_choose(const struct shoal_signature *signature, double algorithm_error, struct check_output *output);

/* Chooses the values that are compared exactly, for an input of the given type. */
void tolerance_choose_integers(const struct shoal_signature *signature, struct check_input *input);

#endif
