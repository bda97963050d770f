/* What a set of samples says about a time. Each function sorts the values. */
#ifndef AGENT_MEASURE_STATISTICS_H
#define AGENT_MEASURE_STATISTICS_H

#include <stdbool.h>

double median(double *values, int count);

/* The distance between the quartiles, as a share of the median. */
double spread(double *values, int count);

/* Whether the median is known to about that share of itself. One value never is. */
bool is_settled(double *values, int count, double precision);

#endif
