#include "kernels/library/choice.h"

#include "core/error.h"
#include "kernels/library/precedent.h"
#include "kernels/plan.h"

/* Behind an outdated winner, a solver that was so much slower is a worse bet than that winner's default. */
static const float outrun = 1.5F;

struct question {
    const struct shoal *shoal;
    const struct problem *problem;
    const struct constraints *constraints;
    struct choice *choice;
    bool any_winner;
    bool damaged; /* a file is, and the error says how */
    struct shoal_error *error;

    struct precedents precedents; /* once no exact entry has served */

    /* Of the record that is being read. */
    const struct shoal_reader *reader;
    float outdated_ms;
    bool closed;
};

bool choice_constraints(size_t max_workspace, unsigned flags, struct constraints *constraints,
                        struct shoal_error *error)
{
    *constraints = (struct constraints){max_workspace, (flags & SHOAL_DETERMINISTIC) != 0};
    return (flags & ~(unsigned)SHOAL_DETERMINISTIC) == 0 ||
           shoal_fail(error, "this libshoal does not know the flags 0x%x", flags);
}

/* The config must be valid. */
static bool take(const struct question *question, const struct shoal_solver *solver, const struct shoal_config *config)
{
    struct choice *choice = question->choice;
    solver->plan(question->problem->data, &question->shoal->device->target, config, &choice->plan);
    if (!constraints_allow(question->constraints, &choice->plan)) {
        plan_clear(&choice->plan);
        return false;
    }
    choice->solver = solver;
    choice->config = *config;
    return true;
}

/* Another problem's record serves with its winner only. What lost there says little about what is fast here. */
static void consider_entry(const struct perfdb_entry *entry, void *data)
{
    struct question *question = data;
    struct choice *choice = question->choice;
    const struct shoal_solver *solver = registry_solver(question->shoal->registry, entry->solver);
    bool exact = choice->origin == SHOAL_EXACT;
    if (choice->solver || question->closed || entry->miopen || !solver || !(entry->time_ms > 0))
        return;
    if (strcmp(solver->version, entry->solver_version) != 0) {
        choice->outdated = choice->outdated || choice->origin != SHOAL_NEAREST;
        question->outdated_ms = question->outdated_ms > 0 ? question->outdated_ms : entry->time_ms;
        return;
    }
    const struct shoal_target *target = &question->shoal->device->target;
    struct pick pick = {.solver = solver};
    config_read(solver, entry->config, &pick.config);
    if ((question->outdated_ms > 0 && entry->time_ms > outrun * question->outdated_ms) ||
        !solver_applies(solver, question->problem, target) ||
        !config_is_valid(solver, question->problem->data, target, &pick.config, exact) ||
        !(exact || question->any_winner || precedents_accept(&question->precedents, question->reader, entry, &pick))) {
        question->closed = !exact;
    } else if (take(question, solver, &pick.config)) {
        snprintf(choice->tuned_key, sizeof choice->tuned_key, "%s", entry->key);
        choice->tuned_ms = entry->time_ms;
    }
}

static bool consider_record(const struct shoal_reader *reader, const char *key, void *data)
{
    struct question *question = data;
    question->reader = reader;
    question->outdated_ms = 0;
    question->closed = false;
    question->damaged = !shoal_reader_find(reader, key, consider_entry, question, question->error);
    return question->damaged || question->choice->solver || precedents_are_spent(&question->precedents);
}

static bool ask_files(struct question *question)
{
    const struct shoal *shoal = question->shoal;
    struct choice *choice = question->choice;
    choice->origin = SHOAL_EXACT;
    for (int i = 0; i < shoal->catalogue.count; i++)
        if (consider_record(shoal->catalogue.readers[i], choice->key, question))
            return !question->damaged;
    choice->origin = SHOAL_RANGE;
    question->precedents = precedents_start(shoal->registry, &shoal->device->target, question->problem);
    if (!neighbours_in_ranges(shoal->neighbours, question->problem, consider_record, question, question->error))
        return false;
    if (question->damaged || choice->solver)
        return !question->damaged;
    choice->origin = SHOAL_NEAREST;
    return neighbours_nearest(shoal->neighbours, question->problem, consider_record, question, question->error) &&
           !question->damaged;
}

/* A guess that is in the space spares listing it. `*least` is lowered to a workspace with which it would have served.
 */
static bool take_default(const struct question *question, const struct shoal_solver *solver, size_t *least)
{
    const void *problem = question->problem->data;
    const struct shoal_target *target = &question->shoal->device->target;
    struct shoal_config guess = {{0}};
    if (solver->guess) {
        solver->guess(problem, target, &guess);
        if (config_is_valid(solver, problem, target, &guess, false) && take(question, solver, &guess))
            return true;
    }
    struct space space;
    if (!space_list_within(solver, problem, target, question->constraints, &space, question->error))
        return false;
    if (space.count > 0)
        take(question, solver, &space.configs[space.default_index]);
    if (space.least_barred > 0 && space.least_barred < *least)
        *least = space.least_barred;
    space_clear(&space);
    return true;
}

/* The solvers are listed in the order of preference. */
static bool ask_solvers(const struct question *question)
{
    struct choice *choice = question->choice;
    struct shoal_error *error = question->error;
    size_t least = SIZE_MAX;
    const struct shoal_solver *solver = NULL;
    choice->origin = SHOAL_DEFAULT;
    for (int i = 0; !choice->solver && (solver = registry_solver_at(question->shoal->registry, i)); i++)
        if (solver_applies(solver, question->problem, &question->shoal->device->target) &&
            !take_default(question, solver, &least))
            return false;
    if (choice->solver)
        return true;
    if (least < SIZE_MAX)
        return shoal_fail(error, "no solver takes it with a workspace of %zu bytes: it needs %zu",
                          question->constraints->max_workspace, least);
    return shoal_fail(error, "no solver takes it on %s%s", question->shoal->device->target.name,
                      question->constraints->deterministic ? " with SHOAL_DETERMINISTIC" : "");
}

static bool ask(struct question question)
{
    struct choice *choice = question.choice;
    *choice = (struct choice){0};
    problem_key(question.problem, choice->key);
    bool read = ask_files(&question);
    choice->passed_over = question.precedents.passed_over > 0;
    return read && (choice->solver || ask_solvers(&question) || fail_within(question.error, "%s", choice->key));
}

bool choice_make(const struct shoal *shoal, const struct problem *problem, const struct constraints *constraints,
                 struct choice *choice, struct shoal_error *error)
{
    return ask((struct question){shoal, problem, constraints, choice, .error = error});
}

bool choice_make_tuned(const struct shoal *shoal, const struct problem *problem, const struct constraints *constraints,
                       struct choice *choice, struct shoal_error *error)
{
    return ask((struct question){shoal, problem, constraints, choice, .any_winner = true, .error = error});
}
