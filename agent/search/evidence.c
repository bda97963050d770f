/* A score is about the logarithm of a time over its problem's best, near that best. Beyond, it levels off, so that the
 * model spends itself on telling good configs apart. A failure scores as the worst time does. */
#include "agent/search/evidence.h"

#include <math.h>

static const float levelling = 3;
static const float rank_weight = 0.9F;      /* keeps slow configs in order while they are all that there is */
static const float uneven_penalty = 0.18F;  /* hardware comes in powers of two */
static const float prejudice_trials = 8;    /* after which half of that is left */
static const double usual_shortfall = 0.25; /* of a config's speed, from the best */

void evidence_add(struct evidence *evidence, const struct covariance *covariance, int problem, const int *values,
                  double time_ms, bool unknown)
{
    struct point *point = &evidence->points[evidence->count];
    point->problem = problem;
    for (int i = 0; i < covariance->axis_count; i++)
        point->levels[i] = (unsigned char)axis_level(&covariance->axes[i], values[covariance->axes[i].parameter]);
    evidence->times_ms[evidence->count] = time_ms;
    evidence->unknown[evidence->count++] = unknown;
    evidence->borrowed += problem != OWN_PROBLEM;
}

float evidence_own_share(const struct evidence *evidence)
{
    return 1 - (float)evidence->borrowed / (float)MAX(evidence->count, 1);
}

bool evidence_is_uneven(const struct covariance *covariance, const unsigned char *levels, size_t stride)
{
    for (int i = 0; i < covariance->axis_count; i++)
        if (covariance->axes[i].uneven[levels[(size_t)i * stride]])
            return true;
    return false;
}

static void score_times(struct evidence *evidence)
{
    double best_ms[MOST_PROBLEMS];
    float worst = 0;
    double squares = usual_shortfall * usual_shortfall * 2;
    int timed = 2;
    for (int i = 0; i < MOST_PROBLEMS; i++)
        best_ms[i] = INFINITY;
    for (int i = 0; i < evidence->count; i++)
        if (evidence->times_ms[i] > 0)
            best_ms[evidence->points[i].problem] = fmin(best_ms[evidence->points[i].problem], evidence->times_ms[i]);
    for (int i = 0; i < evidence->count; i++) {
        struct point *point = &evidence->points[i];
        double speed = evidence->times_ms[i] > 0 ? best_ms[point->problem] / evidence->times_ms[i] : 1;
        point->score = (1 - powf((float)speed, levelling)) / levelling;
        worst = fmaxf(worst, point->score);
        squares += (1 - speed) * (1 - speed);
        timed += evidence->times_ms[i] > 0;
    }
    evidence->timed = timed - 2;
    evidence->range = (float)(sqrt(squares / timed) / usual_shortfall);
    for (int i = 0; i < evidence->count; i++)
        if (evidence->times_ms[i] == 0)
            evidence->points[i].score = fmaxf(worst, 0.5F / levelling);
}

float evidence_score(struct evidence *evidence, const struct covariance *covariance)
{
    float known[EVIDENCE_MOST];
    int count = 0;
    score_times(evidence);
    for (int i = 0; i < evidence->count; i++)
        if (!evidence->unknown[i])
            known[count++] = evidence->points[i].score;
    float share = evidence_own_share(evidence);
    float per_rank = rank_weight * share / (float)MAX(count, 1);
    float sum = 0;
    for (int i = 0; i < evidence->count; i++) {
        struct point *point = &evidence->points[i];
        int rank = 0;
        for (int j = 0; j < count; j++)
            rank += known[j] < point->score;
        point->score += per_rank * (float)rank;
        sum += evidence->unknown[i] ? 0 : point->score;
    }
    float mean = sum / (float)MAX(count, 1);
    float fading = prejudice_trials / (prejudice_trials + (float)count);
    evidence->prejudice = (count == 0 || evidence->timed > 0) ? uneven_penalty * share * fading : 0;
    for (int i = 0; i < evidence->count; i++)
        evidence->points[i].score -=
            mean + evidence->prejudice * (float)evidence_is_uneven(covariance, evidence->points[i].levels, 1);
    return -mean;
}
