#include "agent/search/smart.h"

#include "agent/search/model.h"
#include "agent/search/outlook.h"

#include <math.h>

/* What a trial costs, by the state of its code. Where others have compiled ahead, one more compilation holds up the
 * device with nothing beside it. Under a budget it is trials that are scarce, and code only tips the balance. */
static const double usual_costs[] = {[CODE_UNKNOWN] = 1, [CODE_MISSING] = 100, [CODE_COMING] = 1, [CODE_READY] = 1};
static const double late_costs[] = {[CODE_UNKNOWN] = 1, [CODE_MISSING] = 800, [CODE_COMING] = 400, [CODE_READY] = 1};
static const double budget_costs[] = {[CODE_UNKNOWN] = 1, [CODE_MISSING] = 2, [CODE_COMING] = 1, [CODE_READY] = 1};
static const double dearest_solver = 400; /* whatever its code */
static const double solver_cost = 50;     /* of a default and its finals, on a device whose jobs take milliseconds */

/* With no budget, a trial must be expected to gain this share of the time for each unit of its cost. What it must gain
 * also doubles with every so many trials that have not beaten the best time by that factor. */
static const double price = 1e-4;
static const double patience = 1.5;
static const double worthwhile = 1.02;

/* A model is surer than it should be, the more so with no borrowed trials. Each pair is for none of its own, and all.
 */
static const double boldness[] = {1.4, 1.55}; /* times its deviations */
static const double early_boldness[] = {0,
                                        0.18}; /* the logarithm of that more at a budget's start, and less at its end */
static const double least_gain[] = {0, 0.03};  /* that counts */
static const double polishing_doubt = 0.06;    /* a deviation that every config then has */
static const double solver_doubt = 0.7;        /* how much faster than its one trial a solver may turn out */
static const double disappointment = 2;        /* times what a solver that was held back should take */
static const double chance = 0.05;             /* the seed changes a gain by up to this share */

enum {
    USUAL_TRIALS = 12,
    LOOK_UPS = 3,     /* for one proposal */
    POLISH_FROM = 16, /* trials */
    PREVIEW_COMPILATIONS = 3,
};

struct contender {
    struct model *model;
    int trials;
    size_t best_index;
    struct outlook outlook;
    double best_ms;
    bool held_back;
};

struct offer {
    struct proposal proposal;
    double gain;
};

struct smart {
    const struct search_brief *brief;
    struct ledger *ledger;
    const double *costs;
    struct contender *contenders; /* one for each space */
    int compilations;             /* that it has chosen */
    int fruitless;                /* trials since the best time last fell by more than noise */
    double record_ms;             /* that time */
    GArray *offers;
    double least_offer; /* the gain that one needs to stand a chance */
};

static const double *costs_of(const struct search_brief *brief)
{
    if (!brief->rehearsal && (brief->built || (brief->previewed && brief->budget == 0)))
        return late_costs;
    return brief->budget > 0 ? budget_costs : usual_costs;
}

struct smart *smart_new(const struct search_brief *brief, struct ledger *ledger)
{
    struct smart *smart = g_new(struct smart, 1);
    size_t neighbours = (size_t)MIN(brief->neighbour_count, NEIGHBOURS_MOST);
    size_t spaces = (size_t)brief->space_count;
    *smart = (struct smart){.brief = brief,
                            .ledger = ledger,
                            .costs = costs_of(brief),
                            .contenders = g_new0(struct contender, spaces),
                            .record_ms = INFINITY,
                            .offers = g_array_new(FALSE, FALSE, sizeof(struct offer))};
    g_autofree struct teacher *teachers = g_new(struct teacher, neighbours);
    g_autofree double *best_ms = g_new0(double, (size_t)brief->neighbour_count *spaces);
    for (size_t space = 0; space < spaces; space++) {
        for (size_t i = 0; i < neighbours; i++) {
            teachers[i].likeness = brief->neighbours[i].likeness;
            lesson_read(brief->neighbours[i].lessons[space], brief->spaces[space].parameter_count, &teachers[i].lesson);
            best_ms[i * spaces + space] = teachers[i].lesson.best_ms;
        }
        smart->contenders[space].best_ms = INFINITY;
        smart->contenders[space].model = model_new(&brief->spaces[space], &brief->likeness, teachers, (int)neighbours,
                                                   brief->budget > 0 ? brief->budget : USUAL_TRIALS, brief->seed);
    }
    for (size_t space = 0; space < spaces; space++)
        smart->contenders[space].outlook = outlook_of(brief, best_ms, (int)space);
    return smart;
}

void smart_free(struct smart *smart)
{
    if (!smart)
        return;
    for (int i = 0; i < smart->brief->space_count; i++)
        model_free(smart->contenders[i].model);
    g_free(smart->contenders);
    g_array_unref(smart->offers);
    g_free(smart);
}

/* The mean of a normal variable's positive part. It is never 0, so hopeless configs too have an order. */
static double expected_gain(double lead, double deviation)
{
    double z = lead / deviation;
    if (z < -2.5)
        return deviation * 0.4 * (z > -30 ? exp(-z * z / 2) : 1e-200) / (z * z + 2.5);
    return deviation * (z * erfc(-z / G_SQRT2) / 2 + exp(-z * z / 2) / sqrt(2 * G_PI));
}

bool smart_holds_back(struct smart *smart, int space)
{
    struct contender *contender = &smart->contenders[space];
    const struct outlook *outlook = &contender->outlook;
    struct proposal proposal = {.space = space, .index = smart->brief->spaces[space].default_index};
    enum code_knowledge code = smart->brief->rehearsal ? CODE_READY : ledger_code(smart->ledger, proposal);
    double cost = code == CODE_READY ? smart->brief->previewed * solver_cost : fmin(smart->costs[code], dearest_solver);
    contender->held_back =
        smart->brief->budget == 0 && outlook->known && expected_gain(-outlook->gap, outlook->doubt) < price * cost;
    return contender->held_back;
}

static double best_time(const struct smart *smart)
{
    double best_ms = smart->brief->rival_ms > 0 ? smart->brief->rival_ms : INFINITY;
    for (int i = 0; i < smart->brief->space_count; i++)
        best_ms = fmin(best_ms, smart->contenders[i].best_ms);
    return best_ms;
}

static bool is_one_step(const struct table *table, size_t from, size_t to)
{
    int changes = 0;
    for (int i = 0; i < table->parameter_count; i++)
        changes += table_row(table, from)[i] != table_row(table, to)[i];
    return changes == 1;
}

static double between(const double ends[2], double share)
{
    return ends[0] + share * (ends[1] - ends[0]);
}

/* How far the space is behind the best. One in which nothing has worked falls back with each failure. */
static double gap_of(const struct smart *smart, const struct contender *contender)
{
    if (best_time(smart) == INFINITY)
        return 0;
    return contender->best_ms < INFINITY ? log(contender->best_ms / best_time(smart)) : log1p(contender->trials);
}

/* Neighbours say where to look, and are too sure of the last few percent. So once a budget has had its start, the
 * search keeps to what looks fast, and every other trial changes one parameter of the best so far. */
static bool polishes(const struct smart *smart, const struct contender *contender, const struct forecast *forecast)
{
    return smart->brief->budget > 0 && !smart->brief->built && contender->trials >= POLISH_FROM &&
           forecast->own_share < 0.9 && contender->best_ms < INFINITY;
}

static double boldness_of(const struct smart *smart, const struct forecast *forecast)
{
    double spent = smart->brief->budget > 0 ? (double)smart->ledger->spent / (double)smart->brief->budget : 0.5;
    return between(boldness, forecast->own_share) * exp(between(early_boldness, forecast->own_share) * (1 - 2 * spent));
}

/* Where all configs are about as fast, little is at stake. */
static void add_offers(struct smart *smart, int space)
{
    const struct contender *contender = &smart->contenders[space];
    const struct forecast forecast = model_forecast(contender->model);
    bool polishing = polishes(smart, contender, &forecast);
    bool keeps_close = polishing && contender->trials % 2 == 1;
    double gap = gap_of(smart, contender);
    double margin = gap + between(least_gain, forecast.own_share);
    double scale = polishing ? 1 : boldness_of(smart, &forecast);
    double variance = (polishing ? polishing_doubt * polishing_doubt : 0) +
                      (gap > 0 ? solver_doubt * solver_doubt / MAX(forecast.evidence, 1) : 0);
    double stake = forecast.range * forecast.range;
    for (int i = 0; i < forecast.count; i++) {
        struct offer offer = {.proposal = {.space = space, .index = forecast.indices[i]}};
        if (ledger_is_taken(smart->ledger, offer.proposal))
            continue;
        double deviation = scale * forecast.deviations[i];
        offer.gain = stake * expected_gain(forecast.leads[i] - margin, sqrt(deviation * deviation + variance));
        if (keeps_close && !is_one_step(&smart->brief->spaces[space], contender->best_index, offer.proposal.index))
            offer.gain *= 1e-6;
        smart->least_offer = fmax(smart->least_offer, offer.gain / smart->costs[CODE_MISSING] / (1 + chance));
        if (offer.gain >= smart->least_offer)
            g_array_append_val(smart->offers, offer);
    }
}

/* With the benefit of the doubt for code that has not been looked up, or without. NULL when there is no offer. */
static const struct offer *best_offer(const struct smart *smart, bool hopeful, double *worth)
{
    const struct offer *best = NULL;
    *worth = -1;
    for (guint i = 0; i < smart->offers->len; i++) {
        const struct offer *offer = &g_array_index(smart->offers, struct offer, i);
        if (offer->gain * (1 + chance) <= *worth)
            continue;
        const struct proposal proposal = offer->proposal;
        enum code_knowledge code = ledger_code(smart->ledger, proposal);
        double value = offer->gain / smart->costs[code == CODE_UNKNOWN && !hopeful ? CODE_MISSING : code];
        if (value * (1 + chance) > *worth) {
            uint64_t luck = table_draw(&smart->brief->spaces[proposal.space], proposal.index, smart->brief->seed);
            value *= 1 + chance * (double)luck / 0x1p64;
        }
        if (value > *worth) {
            *worth = value;
            best = offer;
        }
    }
    return best;
}

static int largest_first(const void *left, const void *right)
{
    const struct offer *a = left;
    const struct offer *b = right;
    return (a->gain < b->gain) - (a->gain > b->gain);
}

/* Of the offers that would be the best if their code were ready, the most promising. */
static void look_up_rivals(struct smart *smart)
{
    double sure = 0;
    best_offer(smart, false, &sure);
    g_autoptr(GArray) unknown = g_array_new(FALSE, FALSE, sizeof(struct offer));
    for (guint i = 0; i < smart->offers->len; i++) {
        const struct offer *offer = &g_array_index(smart->offers, struct offer, i);
        if (offer->gain * (1 + chance) >= sure && ledger_code(smart->ledger, offer->proposal) == CODE_UNKNOWN)
            g_array_append_val(unknown, *offer);
    }
    g_array_sort(unknown, largest_first);
    struct proposal proposals[SEARCH_MOST_LOOK_UPS];
    guint count = MIN(unknown->len, SEARCH_MOST_LOOK_UPS);
    for (guint i = 0; i < count; i++)
        proposals[i] = g_array_index(unknown, struct offer, i).proposal;
    ledger_look_up(smart->ledger, proposals, (int)count);
}

/* A space that was held back gets its turn after all, if the others have done far worse than it should. */
static bool relent(struct smart *smart, struct proposal *proposal)
{
    struct contender *best = NULL;
    for (struct contender *contender = smart->contenders; contender < smart->contenders + smart->brief->space_count;
         contender++)
        if (contender->held_back && contender->outlook.about_ms * disappointment < best_time(smart) &&
            (!best || contender->outlook.gap < best->outlook.gap))
            best = contender;
    if (!best || smart->ledger->out > 0 || smart->brief->rehearsal)
        return false;
    int space = (int)(best - smart->contenders);
    best->held_back = false;
    *proposal = (struct proposal){.space = space, .index = smart->brief->spaces[space].default_index, .waits = true};
    return true;
}

/* While nothing has worked, no trial is too dear. */
bool smart_choose(struct smart *smart, struct proposal *proposal)
{
    const struct search_brief *brief = smart->brief;
    bool priced = brief->budget == 0 && (best_time(smart) < INFINITY || brief->rehearsal);
    if (!priced && relent(smart, proposal))
        return true;
    g_array_set_size(smart->offers, 0);
    smart->least_offer = priced ? price * exp2(smart->fruitless / patience) : 0;
    for (int i = 0; i < smart->brief->space_count; i++)
        if (!smart->contenders[i].held_back)
            add_offers(smart, i);
    double worth = 0;
    const struct offer *offer = best_offer(smart, true, &worth);
    for (int i = 1; offer && ledger_code(smart->ledger, offer->proposal) == CODE_UNKNOWN && i <= LOOK_UPS; i++) {
        look_up_rivals(smart);
        offer = best_offer(smart, i < LOOK_UPS, &worth);
    }
    if (!offer || (priced && worth < price))
        return relent(smart, proposal);
    *proposal = offer->proposal;
    if (ledger_code(smart->ledger, *proposal) == CODE_UNKNOWN)
        ledger_look_up(smart->ledger, proposal, 1);
    proposal->waits = ledger_code(smart->ledger, *proposal) != CODE_READY;
    smart->compilations += ledger_code(smart->ledger, *proposal) == CODE_MISSING;
    return !(priced && brief->rehearsal && brief->previewed && smart->compilations > PREVIEW_COMPILATIONS);
}

void smart_expect(struct smart *smart, struct proposal proposal)
{
    struct contender *contender = &smart->contenders[proposal.space];
    contender->trials++;
    smart->fruitless++;
    model_expect(contender->model, proposal.index);
}

void smart_tell(struct smart *smart, const struct finding *finding)
{
    struct contender *contender = &smart->contenders[finding->proposal.space];
    if (finding->time_ms > 0 && finding->time_ms < contender->best_ms)
        contender->best_index = finding->proposal.index;
    contender->best_ms = model_tell(contender->model, finding->proposal.index, finding->time_ms);
    smart->fruitless -= finding->time_ms == 0 && smart->fruitless > 0; /* it says nothing of what is to gain */
    if (best_time(smart) < smart->record_ms / worthwhile) {
        smart->record_ms = best_time(smart);
        smart->fruitless = 0;
    }
}

void smart_suppose(struct smart *smart, struct proposal proposal)
{
    const struct contender *contender = &smart->contenders[proposal.space];
    if (proposal.index != smart->brief->spaces[proposal.space].default_index)
        return;
    double unit_ms = smart->brief->rival_ms > 0 ? smart->brief->rival_ms : 1;
    double gap = contender->outlook.known ? fmax(contender->outlook.gap, 0) : 0;
    smart_tell(smart, &(struct finding){proposal, unit_ms * exp(gap)});
}

char *smart_lesson(const struct smart *smart, int space)
{
    g_autofree struct lesson *lesson = g_new(struct lesson, 1);
    model_lesson(smart->contenders[space].model, lesson);
    return lesson_write(lesson, smart->brief->spaces[space].parameter_count);
}
