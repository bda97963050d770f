/* Notices a device that is throttled or shared, by a fixed probe before and after each job. */
#ifndef AGENT_JOB_STEADINESS_H
#define AGENT_JOB_STEADINESS_H

#include <glib.h>
#include <stdbool.h>

struct tuning;

/* What a device's probes have shown so far. It starts as zeroes, but for its tolerance. */
struct steadiness {
    double tolerance; /* the share by which a probe may be slower than usual; 0 runs none */
    double fleet_ms;  /* usual on other such devices, or 0 */
    double own_ms;    /* the fastest here, or 0 */
    double last_ms;
    gint64 last_at;
    int owed; /* after waiting in vain: the good probes in a row before it waits again */
};

/* Before a job's first measurement. It waits some seconds for a slow device to recover. */
void steadiness_begin(struct tuning *tuning);

/* After its last. True if the job was disturbed and the device has recovered, so that it is to be measured again. Sets
 * the tuning's `disturbed`. */
bool steadiness_asks_again(struct tuning *tuning);

#endif
