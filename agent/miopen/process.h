/* Runs a program in a process group of its own, under deadlines, and hands over its output line by line. */
#ifndef AGENT_MIOPEN_PROCESS_H
#define AGENT_MIOPEN_PROCESS_H

#include "shoal_error.h"

struct deadlines {
    double stage_s;   /* from the start, and again from each line that begins a stage */
    double silence_s; /* from any output */
};

struct process_plan {
    char **argv, **environment;
    const char *folder; /* it runs there. If the agent is killed meanwhile, the folder is removed */
    struct deadlines deadlines;
    bool (*hear)(void *data, const char *line); /* gets the head of a long line. True if a stage begins */
    bool (*is_wanted)(void *data);              /* asked ten times a second */
    void *data;
};

struct ending {
    enum {
        ENDED_BY_ITSELF,
        ENDED_OVERDUE,
        ENDED_SILENT,
        ENDED_UNWANTED,
    } cause;
    int status; /* as from waitpid */
};

/* Fails if it cannot be started. Either way the whole group is killed before this returns. */
bool process_run(const struct process_plan *plan, struct ending *ending, struct shoal_error *error);

#endif
