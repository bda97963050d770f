/* The distinct problems of some lists, and the ranges that they come from. */
#ifndef COORDINATOR_INPUT_LISTED_H
#define COORDINATOR_INPUT_LISTED_H

#include "core/json.h"
#include "core/range.h"

/* There may be millions, so it holds the key and not the problem, which is eight times as large. */
struct listed_problem {
    const struct shoal_description *description;
    double cost;
    int64_t occurrences;
    GSList *targets; /* if only find-dbs list it, the interned targets in their names. NULL: it is for any */
    GSList *ranges;  /* of struct range: those whose largest problem it is */
    bool logged;     /* MIOpen's own log has it */
    char key[];
};

struct listed_problem *listed_new(const struct problem *problem);
void listed_free(struct listed_problem *listed);

struct problem listed_unpack(const struct listed_problem *listed);

bool listed_is_for(const struct listed_problem *listed, const char *target);

/* A range that it has already gets the new favourites too. */
bool listed_add_range(struct listed_problem *listed, const struct range *range, struct shoal_error *error);

/* {name: value}, for printing only. */
cJSON *listed_dimensions(const struct listed_problem *listed);

/* {key, operator, dimensions, cost, occurrences}, with "targets" where they are limited, and any "ranges". */
cJSON *listed_json(const struct listed_problem *listed);

#endif
