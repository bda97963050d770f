/* What is asked of one measurement of a config, and what comes of it. */
#ifndef AGENT_MEASURE_MEASUREMENT_H
#define AGENT_MEASURE_MEASUREMENT_H

#include "core/outcome.h"
#include "shoal_error.h"

enum effort_kind {
    EFFORT_TRIAL,          /* the checks, and as many samples as the noise needs */
    EFFORT_CHECKS,         /* every check, and no sample: the time is that of a checked run */
    EFFORT_SAMPLE,         /* one more sample of a config that has passed */
    EFFORT_CHECKED_SAMPLE, /* the same, and then a checked run */
};

struct effort {
    enum effort_kind kind;
    bool cold;       /* the caches are emptied before each timed run */
    double best_ms;  /* for a trial, the time to beat, or 0. A far slower config gets few samples, or none */
    double about_ms; /* for a sample, the config's time so far */
};

struct measurement {
    enum outcome outcome;
    double time_ms; /* for ok and too_slow */
    double error;
    struct shoal_error message; /* unless ok */
};

#endif
