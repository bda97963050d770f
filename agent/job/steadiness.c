#include "agent/job/steadiness.h"

#include "agent/job/tuning.h"
#include "core/log.h"
#include "core/stop.h"

enum {
    FRESH_FOR_US = G_USEC_PER_SEC, /* the probe after one job then serves as the one before the next */
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 2600, /* each is twice the last, so this is half of the wait */
    MOST_REPEATS = 2,
    OWED_PROBES = 3,
};

static double usual_ms(const struct steadiness *steadiness)
{
    return steadiness->fleet_ms > 0 ? MIN(steadiness->fleet_ms, steadiness->own_ms) : steadiness->own_ms;
}

static bool is_slow(const struct steadiness *steadiness, double ms)
{
    return ms > (1 + steadiness->tolerance) * usual_ms(steadiness);
}

static bool probe_once(struct tuning *tuning)
{
    struct steadiness *steadiness = tuning->tools->steadiness;
    if (!tuning_goes_on(tuning))
        return false;
    if (!measurer_probe(tuning->tools->measurer, &steadiness->last_ms, &tuning->error)) {
        tuning->status = MEASURER_DEVICE_FAILED;
        return false;
    }
    steadiness->last_at = g_get_monotonic_time();
    if (steadiness->own_ms == 0 || steadiness->last_ms < steadiness->own_ms)
        steadiness->own_ms = steadiness->last_ms;
    log_debug("the probe took %.4g ms, and usually takes %.4g", steadiness->last_ms, usual_ms(steadiness));
    return !is_slow(steadiness, steadiness->last_ms);
}

/* One slow probe may be a single stall, which a job's medians pass over. */
static bool probe(struct tuning *tuning)
{
    struct steadiness *steadiness = tuning->tools->steadiness;
    bool steady = probe_once(tuning);
    steady = steady || probe_once(tuning);
    if (steadiness->owed > 0)
        steadiness->owed = steady ? steadiness->owed - 1 : OWED_PROBES;
    return steady;
}

static void resign(struct tuning *tuning)
{
    struct steadiness *steadiness = tuning->tools->steadiness;
    if (steadiness->owed == 0 && tuning_goes_on(tuning))
        log_warning("%s is throttled or shared: its probe usually takes %.3g ms, and took %.3g; its results are marked "
                    "as disturbed until that ends",
                    measurer_facts(tuning->tools->measurer)->name, usual_ms(steadiness),
                    MAX(steadiness->last_ms, tuning->probed_ms));
    steadiness->owed = OWED_PROBES;
}

/* The wait is no part of the job's time limit. */
static bool recovers(struct tuning *tuning)
{
    struct steadiness *steadiness = tuning->tools->steadiness;
    gint64 began = g_get_monotonic_time();
    bool steady = !is_slow(steadiness, steadiness->last_ms);
    if (!steady && steadiness->owed == 0)
        log_debug("%s: waiting for the device to recover", tuning->key);
    for (int pause = FIRST_PAUSE_MS;
         !steady && steadiness->owed == 0 && pause <= LONGEST_PAUSE_MS && tuning_goes_on(tuning); pause *= 2)
        steady = !stop_wait(tuning->tools->stop, pause) && probe_once(tuning);
    tuning->began += g_get_monotonic_time() - began;
    if (!steady)
        resign(tuning);
    return steady;
}

void steadiness_begin(struct tuning *tuning)
{
    struct steadiness *steadiness = tuning->tools->steadiness;
    if (steadiness->tolerance == 0 || tuning->probed_ms > 0)
        return;
    bool first = steadiness->last_at == 0;
    if (first)
        probe_once(tuning); /* which wakes the device */
    if (first || g_get_monotonic_time() - steadiness->last_at > FRESH_FOR_US)
        probe(tuning);
    recovers(tuning);
    tuning->probed_ms = steadiness->last_ms;
}

/* A probe that is faster than ever can show that the one before the job was slow. */
bool steadiness_asks_again(struct tuning *tuning)
{
    struct steadiness *steadiness = tuning->tools->steadiness;
    if (tuning->probed_ms == 0)
        return false;
    tuning->disturbed = !probe(tuning) || is_slow(steadiness, tuning->probed_ms);
    if (tuning->disturbed && tuning->repeats++ == MOST_REPEATS)
        resign(tuning);
    if (!tuning->disturbed || tuning->repeats > MOST_REPEATS || !recovers(tuning))
        return false;
    log_info("%s: the device was throttled or shared, so the job is measured again", tuning->key);
    tuning->probed_ms = steadiness->last_ms;
    return true;
}
