/* What is asked of one measurement of a config, and what comes of it. */
#ifndef AGENT_MEASURE_MEASUREMENT_H
#define AGENT_MEASURE_MEASUREMENT_H

#include "agent/outcome.h"
#include "shoal_error.h"

enum {
    MAX_SAMPLES = 15
};

struct effort {
    bool passed_before; /* so the first of its checked runs is not repeated */
    int samples;
    double best_ms; /* of the job so far. A far slower config gets one sample. 0 gives every sample */
};

struct measurement {
    enum outcome outcome;
    double time_ms; /* for ok and too_slow */
    double error;
    struct shoal_error message; /* unless ok */
};

/* Sorts the values. */
double median(double *values, int count);

#endif
