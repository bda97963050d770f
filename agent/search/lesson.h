/* What one search leaves for those of similar problems, and its text.
 *
 * The text is one character for each weight, and then each trial as " VALUE,VALUE:MS", where 0 ms is a failure. It is
 * read only with the same solver version, which settles the parameters. */
#ifndef AGENT_SEARCH_LESSON_H
#define AGENT_SEARCH_LESSON_H

#include "agent/search/weights.h"

enum {
    LESSON_MOST_TRIALS = 24
};

struct lesson {
    struct weights weights;
    int count;
    struct lesson_trial {
        int values[SEARCH_MOST_PARAMETERS];
        double time_ms;
    } trials[LESSON_MOST_TRIALS];
    double best_ms; /* set when it is read; 0 if no trial worked */
};

/* Trials that do not fit in LESSON_MOST_BYTES are left off the end. Free it with g_free. */
char *lesson_write(const struct lesson *lesson, int parameter_count);

/* Takes what makes sense, up to the first thing that does not. NULL is a lesson with no trials. */
void lesson_read(const char *text, int parameter_count, struct lesson *lesson);

#endif
