/* The state of one job of the MIOpen engine, shared by its steps: survey.c has MIOpen search and compare its solvers,
 * and solo.c runs the best again alone. */
#ifndef AGENT_MIOPEN_INQUIRY_H
#define AGENT_MIOPEN_INQUIRY_H

#include "agent/link/lease.h"
#include "agent/miopen/run.h"

/* A solver that the driver has named. A time that is not known is 0. */
struct contender {
    char *solver;
    char *params, *perf_key; /* NULL unless it was tuned */
    char *algorithm;         /* NULL until a Find has listed it, and so is its workspace unknown */
    uint64_t workspace;
    double find_ms;   /* compares only with other such times */
    double search_ms; /* of its best config */
    double configs;   /* that its search tried */
    bool empty_space;

    double time_ms, error;  /* of its run alone, if it passed */
    struct perfdb *kernels; /* that this run compiled */
    char *reason;           /* why it has no result */
};

typedef struct inquiry {
    const struct driver *driver;
    const cJSON *job;
    struct lease *lease;
    const char *key;
    char **command;
    gint64 began;
    GPtrArray *contenders;
    enum file_format params_format;
    int trials;
    double searches; /* that earlier runs have made */

    bool cut_short;
    bool suspect;                /* something failed as it would on a sick device */
    char *failure, *unsupported; /* the first of each, or NULL */
    bool sick;                   /* the driver cannot be used any more, and `error` says why */
    struct shoal_error error;
} inquiry_t;

/* What it is given must outlive it. */
struct inquiry inquiry_start(const struct driver *driver, const cJSON *job, struct lease *lease);
void inquiry_clear(struct inquiry *inquiry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(inquiry_t, inquiry_clear)

/* False once the job cannot go on, or need not. */
bool inquiry_goes_on(const struct inquiry *inquiry);

/* Finds or adds it. NULL for a name that no solver can have, or one too many. */
struct contender *inquiry_contender(struct inquiry *inquiry, const char *solver);

/* Completes the errand with the job's problem, limits and deadlines, and with the params so far unless it searches.
 * Streams its progress. NULL when the job does not go on. */
struct run *inquiry_run(struct inquiry *inquiry, struct errand errand);

/* Tells the coordinator. `message` is NULL for a trial that is ok. */
void inquiry_add_trial(struct inquiry *inquiry, const char *solver, const char *params, enum outcome outcome, double ms,
                       const char *message);

/* Unless it has a reason already. */
G_GNUC_PRINTF(2, 3) void contender_rule_out(struct contender *contender, const char *format, ...);

#endif
