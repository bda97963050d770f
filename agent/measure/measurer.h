/* The agent's side of a measuring child. The child lives from job to job; after a fault, a hang or a stray write it is
 * replaced, and the new one is brought to the same problem. */
#ifndef AGENT_MEASURE_MEASURER_H
#define AGENT_MEASURE_MEASURER_H

#include "agent/compile/pool.h"
#include "agent/measure/measurement.h"
#include "core/problem.h"
#include "core/stopwatch.h"

struct measurer;

struct device_facts {
    char name[16], model[256], driver[128];
    struct toolchain toolchain;
};

enum measurer_status {
    MEASURER_READY,
    MEASURER_PROBLEM_UNFIT,  /* this problem cannot be measured on such a device, however sound */
    MEASURER_PROBLEM_FAILED, /* it cannot be measured here and now */
    MEASURER_DEVICE_FAILED,  /* nothing can, or the agent is stopping */
};

/* This host's GPUs: {devices: [name], reasons: {vendor: why it has none}, unusable: {vendor: why}}. */
cJSON *measurer_survey(const struct child_setup *setup, struct shoal_error *error);

/* The names of this host's usable GPUs, if any. Free it with g_strfreev. */
char **measurer_list_gpus(const struct child_setup *setup, struct shoal_error *error);

/* A `trial_timeout_s` of 0 scales the deadline with the problem's cost. `agent` is the device's UUID, and must outlive
 * the measurer. */
struct measurer *measurer_new(const struct child_setup *setup, struct pool *pool, const char *agent, const char *device,
                              double trial_timeout_s, struct shoal_error *error);
void measurer_free(struct measurer *measurer);

const struct device_facts *measurer_facts(const struct measurer *measurer);

/* From now on the stopwatch runs while a trial or its reference does. It must outlive the measurer. */
void measurer_count_on(struct measurer *measurer, struct stopwatch *measuring);

/* Makes the inputs of the problems that follow depend on the seed alone. */
void measurer_seed(struct measurer *measurer, uint64_t seed);

/* Chooses the problem of the trials that follow. The device prepares it meanwhile if it can, and else for the
 * first trial. It waits only for the preparation of another problem that no trial has used. */
void measurer_set_problem(struct measurer *measurer, const struct shoal_operator *operation,
                          const struct problem *problem);

/* Ends the child, so that nothing runs on the device or holds its memory until the next trial. */
void measurer_vacate(struct measurer *measurer);

/* Times the fixed probe, once a problem has been set. It fails only if the device does. */
bool measurer_probe(struct measurer *measurer, double *ms, struct shoal_error *error);

/* When ready, the measurement is filled, and holds any failure that is the config's own. */
enum measurer_status measurer_trial(struct measurer *measurer, const struct shoal_solver *solver,
                                    const struct shoal_config *config, GBytes *code, const struct effort *effort,
                                    struct measurement *measurement, struct shoal_error *error);

#endif
