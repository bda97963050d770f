#include "agent/search/outlook.h"

#include <math.h>

/* Deviations of a gap: for each unit of distance to the nearest problem, and what one problem cannot show. */
static const double drift = 0.06;
static const double scatter = 0.25;

static double best_rival_ms(const struct search_brief *brief, int neighbour, const double *best_ms, int space)
{
    double rival_ms = brief->neighbours[neighbour].rival_ms;
    for (int other = 0; other < brief->space_count; other++)
        if (other != space && best_ms[other] > 0 && (rival_ms == 0 || best_ms[other] < rival_ms))
            rival_ms = best_ms[other];
    return rival_ms;
}

struct outlook outlook_of(const struct search_brief *brief, const double *best_ms, int space)
{
    struct outlook outlook = {0};
    int count = 0;
    double weights = 0;
    double squares = 0;
    for (int i = 0; i < brief->neighbour_count; i++, best_ms += brief->space_count) {
        const struct likeness *likeness = &brief->neighbours[i].likeness;
        double rival_ms = best_rival_ms(brief, i, best_ms, space);
        if (best_ms[space] == 0 || rival_ms == 0)
            continue;
        double distance = 1 + likeness_distance(&brief->likeness, likeness);
        double weight = 1 / (distance * distance);
        double gap = log(best_ms[space] / rival_ms);
        if (count++ == 0) {
            outlook.doubt = drift * drift * distance;
            outlook.about_ms = best_ms[space] * exp2f(brief->likeness.log_cost - likeness->log_cost);
        }
        weights += weight;
        outlook.gap += weight * gap;
        squares += weight * gap * gap;
    }
    if (count == 0)
        return outlook;
    outlook.known = true;
    outlook.gap /= weights;
    outlook.doubt =
        sqrt(outlook.doubt + scatter * scatter / count + fmax(0, squares / weights - outlook.gap * outlook.gap));
    return outlook;
}
