/* A search decides which configs a job tries, and in what order. It measures nothing, and knows a solver only as a
 * table of numbers. The same brief and the same answers give the same proposals. */
#ifndef AGENT_SEARCH_SEARCH_H
#define AGENT_SEARCH_SEARCH_H

#include "core/likeness.h"

#define SEARCH_NO_DEFAULT SIZE_MAX

enum {
    SEARCH_MOST_PARAMETERS = 64
};

/* A solver's space. It is not empty, and no config is in it twice. */
struct table {
    const int *values; /* a config has the first `parameter_count` of each `stride` */
    size_t stride, count;
    int parameter_count;
    uint64_t named; /* a bit for each parameter whose numbers stand for names, and have no order */
    size_t default_index;
};

struct proposal {
    int space;    /* among those that the search was given */
    size_t index; /* in that space */
};

struct finding {
    struct proposal proposal;
    double time_ms; /* 0 for a failure */
};

/* Another problem, and for each space what search_lesson gave for it, or NULL. */
struct neighbour {
    struct likeness likeness;
    const char *const *lessons;
};

/* The code that a config needs. */
struct code_state {
    uint64_t identity; /* equal for the configs that share it */
    bool ready;        /* it is compiled, or about to be */
};

struct search_brief {
    const char *name; /* a campaign's --search */
    size_t budget;    /* with 0, smart stops when more trials are unlikely to pay, and the others have no limit */
    uint64_t seed;
    int compilers; /* so many proposals may wait for their code at once */
    const struct table *spaces;
    int space_count;
    const GArray *first; /* of struct proposal, or NULL */
    const GArray *tried; /* of struct finding, or NULL. They count towards the budget, and are not proposed */
    struct likeness likeness;
    const struct neighbour *neighbours; /* the nearest first */
    int neighbour_count;
    void (*look_up_code)(void *data, const struct proposal *proposals, int count, struct code_state *states);
    void *data;
};

struct search;

/* The spaces and `data` must outlive it. The first configs and every default come first, even past the budget. */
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

#endif
