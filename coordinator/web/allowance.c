#include "coordinator/web/allowance.h"

#include "core/clock.h"

enum {
    NAP_US = 50000
};

double allowance_spend(struct allowance *allowance, double seconds)
{
    g_mutex_lock(&allowance->lock);
    double earned_s = seconds_since(allowance->reckoned) * allowance->share;
    allowance->reckoned = g_get_monotonic_time();
    allowance->owed_s = MAX(allowance->owed_s - earned_s, 0) + seconds;
    double used = allowance->owed_s / allowance->burst_s;
    g_mutex_unlock(&allowance->lock);
    return used;
}

bool allowance_await(struct allowance *allowance, double patience_s, const gint *closing)
{
    for (gint64 began = g_get_monotonic_time(); allowance_spend(allowance, 0) >= 1; g_usleep(NAP_US))
        if (g_atomic_int_get(closing) || seconds_since(began) >= patience_s)
            return false;
    return !g_atomic_int_get(closing);
}
