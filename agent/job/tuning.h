/* The state of one job on one device, shared by its steps: solvers.c chooses the solvers, briefing.c starts the
 * search, trials.c runs it, and finals.c compares the best again. */
#ifndef AGENT_JOB_TUNING_H
#define AGENT_JOB_TUNING_H

#include "agent/job/job.h"
#include "agent/search/search.h"
#include "kernels/space.h"

/* A config that the search has proposed. */
struct candidate {
    struct proposal proposal; /* its space is also its place in the tuning's `solvers` */
    struct shoal_config config;
    bool is_default;
    bool is_standing; /* it is an earlier result's, or the base's winner */
    bool inherited;   /* its trial was under an earlier lease, and this device has not verified it */

    size_t workspace;
    bool deterministic;
    struct compilation *compilation; /* held only while its code may be needed */
    int number;                      /* of its trial; 0 until then */
    enum outcome outcome;
    double time_ms, error;
    double final_ms, spread; /* 0 unless it is a finalist */
};

typedef struct tuning {
    const struct job_tools *tools;
    const struct toolchain *toolchain;
    const cJSON *job, *facts;
    const struct foresight *foresight;
    struct lease *lease;
    cJSON *finish; /* the request that is to end the job. It has a "state" once there is an outcome */
    const char *key;
    struct problem problem;
    const struct shoal_operator *operation;
    GPtrArray *solvers;    /* those with something to try */
    GArray *spaces;        /* of struct space, one for each of them */
    GPtrArray *candidates; /* in the order of their trials */
    GArray *standing;      /* of struct proposal */
    struct table *tables;  /* the spaces, for the search */
    struct search *search;
    bool has_family; /* among its neighbours */
    gint64 began;
    int done;
    bool barred;         /* the constraints left a solver with nothing to try */
    size_t least_barred; /* the smallest workspace with which such a solver would have had something; or 0 */

    double probed_ms; /* before its measurements; 0 until then */
    int repeats;      /* of them all, for a disturbance */
    bool disturbed;

    /* Once this is not MEASURER_READY, the job cannot go on. */
    enum measurer_status status;
    struct shoal_error error;
} tuning_t;

/* What it is given must outlive it. */
struct tuning tuning_start(const struct job_tools *tools, const struct toolchain *toolchain,
                           const struct assignment *assignment);
void tuning_clear(struct tuning *tuning);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tuning_t, tuning_clear)

struct candidate *tuning_new_candidate(const struct tuning *tuning, struct proposal proposal);
void candidate_free(void *candidate);

/* Of the trials under this lease. */
int tuning_failures(const struct tuning *tuning);

void tuning_plan(const struct tuning *tuning, struct proposal proposal, struct shoal_plan *plan);

const struct shoal_solver *tuning_solver(const struct tuning *tuning, const struct candidate *candidate);

/* False once the job cannot go on, or need not. */
bool tuning_goes_on(struct tuning *tuning);

/* Starts the candidate's compilation, unless it holds one. */
void tuning_compile(struct tuning *tuning, struct candidate *candidate);

/* Waits for its code and measures it, in the job's cache mode. False when the job cannot go on, and the measurement
 * means nothing. */
bool tuning_measure(struct tuning *tuning, struct candidate *candidate, struct effort effort,
                    struct measurement *measurement);

/* At debug level, after the problem and the config. */
G_GNUC_PRINTF(3, 4)
void tuning_log(const struct tuning *tuning, const struct candidate *candidate, const char *format, ...);

/* Keeps the measurement as the candidate's trial, and tells the coordinator and the search. A later one amends that
 * same trial. */
void tuning_record(struct tuning *tuning, struct candidate *candidate, const struct measurement *measurement);

#endif
