/* Makes a campaign: all of it, or nothing. */
#ifndef COORDINATOR_STORE_SUBMIT_H
#define COORDINATOR_STORE_SUBMIT_H

#include "coordinator/input/problem_list.h"
#include "coordinator/store/store.h"

struct submission {
    const char *name;
    /* {search, budget, time_limit_s, seed, solvers, force, base, max_workspace, deterministic, cache_mode, engine}.
     * Equal settings must print alike. */
    const cJSON *settings;
    const GPtrArray *problems; /* of struct listed_problem */
    char *const *targets;      /* NULL: those of the find-dbs, and for other lists of the connected agents */
    const char *like_agent;    /* whose targets and versions count; NULL: all connected agents' */
    const char *priority;      /* an integer; NULL keeps the campaign's, which begins as 0 */
};

/* Identifies the problems and the settings. Free it with g_free. */
char *submission_digest(const struct submission *submission);

/* The same submission again changes nothing, except that it adds any new target and sets any priority. Another under
 * that name is refused. Gives {id, name, created, control, targets: [{target, jobs, compiler, solvers}]}. */
cJSON *submit(struct store *store, const struct submission *submission, struct shoal_error *error);

#endif
