/* A Gaussian process over one space of one problem, which starts from the lessons of similar problems. */
#ifndef AGENT_SEARCH_MODEL_H
#define AGENT_SEARCH_MODEL_H

#include "agent/search/lesson.h"
#include "core/kin.h"

struct teacher {
    struct likeness likeness;
    struct lesson lesson;
};

/* In logarithms of time, roughly. It lasts until the model is next used. */
struct forecast {
    int count;
    const size_t *indices;   /* of configs, among which some may have been tried */
    const float *leads;      /* how much faster than the space's best so far each is expected to be */
    const float *deviations; /* of those */
    int evidence;            /* how many trials it rests on */
    float range;             /* how much the speeds of configs differ, relative to a usual space */
    float own_share;         /* of those, from 0 to 1 */
};

struct model;

/* The teachers come nearest first. `expected` is about how many trials there will be, and bounds the work. The table
 * must outlive the model. */
struct model *model_new(const struct table *table, const struct likeness *likeness, const struct teacher *teachers,
                        int teacher_count, size_t expected, uint64_t seed);
void model_free(struct model *model);

/* The config is to be tried. Until its time is told, it counts as just what the model expects. */
void model_expect(struct model *model, size_t index);

/* 0 ms is a failure. Returns the best time so far, which is infinite if nothing has worked. */
double model_tell(struct model *model, size_t index, double time_ms);

struct forecast model_forecast(struct model *model);

void model_lesson(const struct model *model, struct lesson *lesson);

#endif
