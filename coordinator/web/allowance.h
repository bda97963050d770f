/* A share of the time, which may be saved up for a burst. It keeps HTTP's work from crowding out the agents'. Any
 * thread may call these. */
#ifndef COORDINATOR_WEB_ALLOWANCE_H
#define COORDINATOR_WEB_ALLOWANCE_H

#include <glib.h>
#include <stdbool.h>

struct allowance {
    double share, burst_s;
    GMutex lock;
    double owed_s;
    gint64 reckoned;
};

/* Adds work that has been done, or is about to be. Gives the part of the burst that is used, which may be above 1. */
double allowance_spend(struct allowance *allowance, double seconds);

/* Sleeps until some of the burst is left. Is false if that takes longer than `patience_s`, or once `*closing` is set.
 */
bool allowance_await(struct allowance *allowance, double patience_s, const gint *closing);

#endif
