/* The numerical side of verification: how far from the reference an output may be, and what the exact inputs look like.
 * docs/verification.md gives the reasoning. */
#ifndef AGENT_MEASURE_TOLERANCE_H
#define AGENT_MEASURE_TOLERANCE_H

#include "agent/measure/check_arguments.h"
#include "shoal_plugin.h"

/* Sets the three terms of the tolerance for random inputs. */
void tolerance_choose(const struct shoal_signature *signature, double algorithm_error, struct check_output *output);

/* Sets the chances of a zero and of a wide integer, for an input of the given type. */
void tolerance_choose_integers(int64_t terms, struct check_input *input);

#endif
