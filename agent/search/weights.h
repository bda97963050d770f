/* What a model learns about a solver beside its times: how much each difference between two trials matters. Each weight
 * is the logarithm of a factor on its usual value, so zeroes know nothing. */
#ifndef AGENT_SEARCH_WEIGHTS_H
#define AGENT_SEARCH_WEIGHTS_H

#include "agent/search/axis.h"
#include "agent/search/table.h"
#include "shoal_description.h"

enum {
    WEIGHT_NOISE,
    WEIGHT_OWN, /* of what no other problem shares */
    WEIGHT_COST,
    WEIGHT_DIMENSIONS,
    WEIGHT_PARAMETERS = WEIGHT_DIMENSIONS + SHOAL_MAX_DIMENSIONS, /* ASPECTS for each */
    WEIGHT_COUNT = WEIGHT_PARAMETERS + SEARCH_MOST_PARAMETERS * ASPECTS,
};

struct weights {
    float logs[WEIGHT_COUNT];
};

#endif
