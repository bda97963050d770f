/* One run of the driver, in a private folder that is gone afterwards. */
#ifndef AGENT_MIOPEN_RUN_H
#define AGENT_MIOPEN_RUN_H

#include "agent/miopen/driver.h"
#include "agent/miopen/process.h"
#include "agent/miopen/transcript.h"
#include "core/outcome.h"
#include "perfdb/file_name.h"
#include "perfdb/perfdb.h"

enum algorithm {
    ALGORITHM_GEMM,
    ALGORITHM_DIRECT,
    ALGORITHM_FFT,
    ALGORITHM_WINOGRAD,
    ALGORITHM_IMPLICIT_GEMM,
    ALGORITHMS,
};

/* A member that is 0 or NULL asks for nothing. */
struct errand {
    char **command; /* the verb and the problem's flags */
    bool searches;
    double budget, time_limit_s; /* for each solver */
    const char *solvers;         /* with semicolons between them */
    unsigned without;            /* a bit for each algorithm that is switched off */
    const struct perfdb *params; /* the user perf-db that it starts with */
    enum file_format params_format;
    bool collects_kernels;
    struct deadlines deadlines;

    void (*hear)(void *data, const struct transcript *transcript, unsigned news);
    bool (*is_wanted)(void *data); /* a stop ends it in any case */
    void *data;
};

typedef struct run {
    struct deadlines deadlines;
    struct ending ending;
    struct transcript *transcript;
    struct file_name named;                  /* a file that tells the target and the version, if it left one */
    struct perfdb *found, *params, *kernels; /* what its files hold; never NULL */
    enum file_format params_format;
} run_t;

/* Fails only if this host cannot run the driver at all. */
struct run *run_driver(const struct driver *driver, const struct errand *errand, struct shoal_error *error);
void run_free(struct run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(run_t, run_free)

/* Status 0 proves nothing: it is ok only with a time, a verification and no FAILED. Otherwise it says why not. */
enum outcome run_verdict(const struct run *run, struct shoal_error *message);

#endif
