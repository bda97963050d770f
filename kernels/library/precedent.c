#include "kernels/library/precedent.h"

#include "kernels/space.h"

/* About the most that a config loses on an H100 where its tiles fit badly. */
static const float misfit = 1.2F;

enum {
    MOST_PASSED_OVER = 64
};

static struct pick untuned_pick(const struct precedents *precedents, const struct problem *problem)
{
    struct pick pick = {0};
    for (int i = 0; (pick.solver = registry_solver_at(precedents->registry, i)); i++)
        if (solver_applies(pick.solver, problem, precedents->target))
            break;
    if (pick.solver && pick.solver->guess)
        pick.solver->guess(problem->data, precedents->target, &pick.config);
    return pick;
}

static bool are_equal(const struct pick *a, const struct pick *b)
{
    return a->solver == b->solver && memcmp(&a->config, &b->config, sizeof a->config) == 0;
}

struct precedents precedents_start(const struct registry *registry, const struct shoal_target *target,
                                   const struct problem *problem)
{
    struct precedents precedents = {.registry = registry, .target = target};
    precedents.untuned = untuned_pick(&precedents, problem);
    return precedents;
}

struct rival {
    const struct shoal_solver *solver;
    float default_ms;
};

static void note_rival(const struct perfdb_entry *entry, void *data)
{
    struct rival *rival = data;
    if (strcmp(entry->solver, rival->solver->name) == 0 && strcmp(entry->solver_version, rival->solver->version) == 0)
        rival->default_ms = entry->default_ms;
}

/* A default that has no time there failed, or was left out. */
static bool won_clearly(const struct shoal_reader *reader, const struct perfdb_entry *entry,
                        const struct shoal_solver *over)
{
    struct rival rival = {.solver = over};
    struct shoal_error damage;
    return shoal_reader_find(reader, entry->key, note_rival, &rival, &damage) &&
           (!(rival.default_ms > 0) || rival.default_ms > misfit * entry->time_ms);
}

static bool holds(const struct precedents *precedents, const struct shoal_reader *reader,
                  const struct perfdb_entry *entry)
{
    struct problem problem;
    struct shoal_error foreign;
    if (!registry_read_key(precedents->registry, entry->key, &problem, &foreign))
        return false;
    const struct pick there = untuned_pick(precedents, &problem);
    return are_equal(&there, &precedents->untuned) ||
           (precedents->passed_over == 0 && there.solver == precedents->untuned.solver &&
            won_clearly(reader, entry, there.solver));
}

bool precedents_accept(struct precedents *precedents, const struct shoal_reader *reader,
                       const struct perfdb_entry *entry, const struct pick *winner)
{
    bool accepted = are_equal(winner, &precedents->untuned) || holds(precedents, reader, entry);
    precedents->passed_over += !accepted;
    return accepted;
}

bool precedents_are_spent(const struct precedents *precedents)
{
    return precedents->passed_over >= MOST_PASSED_OVER;
}
