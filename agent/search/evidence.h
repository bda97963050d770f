/* The trials that a model of one space rests on, the neighbours' and then its own, as points with scores. */
#ifndef AGENT_SEARCH_EVIDENCE_H
#define AGENT_SEARCH_EVIDENCE_H

#include "agent/search/covariance.h"

enum {
    EVIDENCE_MOST_BORROWED = 320,
    EVIDENCE_MOST_OWN = 256,
    EVIDENCE_MOST = EVIDENCE_MOST_BORROWED + EVIDENCE_MOST_OWN,
};

struct evidence {
    int count, borrowed, timed;
    float prejudice; /* how much worse an uneven config is expected to score, before its like has been tried */
    float range;     /* how far its speeds fall short of the best, relative to a usual space */
    struct point points[EVIDENCE_MOST];
    double times_ms[EVIDENCE_MOST]; /* 0 for a failure */
    bool unknown[EVIDENCE_MOST];    /* it is still to be measured */
};

void evidence_add(struct evidence *evidence, const struct covariance *covariance, int problem, const int *values,
                  double time_ms, bool unknown);

/* Whether any of the config's values is. */
bool evidence_is_uneven(const struct covariance *covariance, const unsigned char *levels, size_t stride);

/* From 0 to 1: how much of it is the own problem's. */
float evidence_own_share(const struct evidence *evidence);

/* Sets the points' scores. Returns that of a problem's best config, before its prejudice is taken off. */
float evidence_score(struct evidence *evidence, const struct covariance *covariance);

#endif
