/* A search decides which configs a job tries, and in what order. It measures nothing, and knows a solver only as a
 * table of numbers. The same brief and the same answers give the same proposals. */
#ifndef AGENT_SEARCH_SEARCH_H
#define AGENT_SEARCH_SEARCH_H

#include "agent/search/table.h"
#include "core/kin.h"

enum {
    SEARCH_MOST_LOOK_UPS = 128 /* of code, in one call, beside the defaults */
};

struct proposal {
    size_t index; /* in its space */
    int space;    /* among those that the search was given */
    bool waits;   /* for its code, in turn with the others that do. One that does not is to be measured at once */
};

struct finding {
    struct proposal proposal;
    double time_ms; /* 0 for a failure */
};

/* Another problem, and for each space what search_lesson gave for it, or NULL. */
struct neighbour {
    struct likeness likeness;
    const char *const *lessons;
    double rival_ms; /* its best time with the solvers behind the brief's `rival_ms`, or 0 */
};

/* The code that a config needs. */
struct code_state {
    uint64_t identity; /* equal for the configs that share it */
    bool ready;
    bool coming; /* it is being compiled */
};

struct search_brief {
    const char *name; /* a campaign's --search */
    size_t budget;    /* with 0, smart stops when more trials are unlikely to pay, and the others have no limit */
    uint64_t seed;
    int compilers;  /* so many proposals may wait for their code at once */
    bool rehearsal; /* nothing will be told: it proposes what it would if its expectations came true */
    bool previewed; /* what looks best is compiled: it was rehearsed, or a near problem was tuned. Or this is a preview
                     */
    bool built;     /* a builder has rehearsed this one */
    const struct table *spaces;
    int space_count;
    const GArray *first; /* of struct proposal, or NULL */
    const GArray *tried; /* of struct finding, or NULL. They count towards the budget, and are not proposed */
    double rival_ms;     /* the best time of the solvers that are not searched, or 0 */
    struct likeness likeness;
    const struct neighbour *neighbours; /* the nearest first */
    int neighbour_count;
    void (*look_up_code)(void *data, const struct proposal *proposals, int count, struct code_state *states);
    void *data;
};

struct search;

/* The spaces and `data` must outlive it. The first configs and the defaults come first, even past the budget.
 * With no budget, smart leaves out a whole space that is behind on similar problems, and not worth its cost. */
struct search *search_new(const struct search_brief *brief, struct shoal_error *error);
void search_free(struct search *search);

/* False when it has no more, or none until it is told of a proposal that is out. No config is proposed twice. */
bool search_next(struct search *search, struct proposal *proposal);

/* In any order. A config may be told of again, if it was measured again. */
void search_tell(struct search *search, const struct finding *finding);

/* How many proposals, at the start, no limit may cut. */
size_t search_required(const struct search *search);

/* How many more proposals there will be; a guess, if the search decides when to stop. */
size_t search_left(const struct search *search);

/* What the findings in one space can teach the searches of other problems: ASCII that JSON need not escape, of at most
 * LESSON_MOST_BYTES. Free it with g_free. */
char *search_lesson(const struct search *search, int space);

/* The best time in a lesson, or 0. */
double search_lesson_best_ms(const char *lesson, int parameter_count);

#endif
