#include "agent/job/listings.h"

#include <glib.h>

enum {
    MOST_CONFIGS = 1 << 17 /* in all */
};

struct listing {
    char *name;
    struct space space;
};

struct listings {
    GMutex lock;
    GQueue kept; /* the newest first */
    size_t weight;
};

struct listings *listings_new(void)
{
    struct listings *listings = g_new0(struct listings, 1);
    g_mutex_init(&listings->lock);
    return listings;
}

static void free_listing(void *data)
{
    struct listing *listing = data;
    g_free(listing->name);
    space_clear(&listing->space);
    g_free(listing);
}

void listings_free(struct listings *listings)
{
    g_queue_clear_full(&listings->kept, free_listing);
    g_mutex_clear(&listings->lock);
    g_free(listings);
}

/* Even an empty space takes room. */
static size_t weight_of(const struct space *space)
{
    return space->count + 256;
}

/* GLib allocates with malloc, as a space does. */
static struct space copy_of(const struct space *space)
{
    struct space copy = *space;
    copy.configs = g_memdup2(space->configs, space->count * sizeof *space->configs);
    return copy;
}

static bool recall(struct listings *listings, const char *name, struct space *space)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&listings->lock);
    for (const GList *link = listings->kept.head; link; link = link->next) {
        const struct listing *listing = link->data;
        if (g_str_equal(listing->name, name)) {
            *space = copy_of(&listing->space);
            return true;
        }
    }
    return false;
}

static void keep(struct listings *listings, const char *name, const struct space *space)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&listings->lock);
    struct listing listing = {g_strdup(name), copy_of(space)};
    g_queue_push_head(&listings->kept, g_memdup2(&listing, sizeof listing));
    for (listings->weight += weight_of(space); listings->weight > MOST_CONFIGS;) {
        struct listing *oldest = g_queue_pop_tail(&listings->kept);
        listings->weight -= weight_of(&oldest->space);
        free_listing(oldest);
    }
}

bool listings_get(struct listings *listings, const struct shoal_solver *solver, const struct problem *problem,
                  const struct shoal_target *target, const struct constraints *constraints, struct space *space,
                  struct shoal_error *error)
{
    char key[SHOAL_KEY_SIZE];
    problem_key(problem, key);
    g_autofree char *name = g_strdup_printf("%s %s %s %zu %d", key, solver->name, target->name,
                                            constraints->max_workspace, constraints->deterministic);
    if (recall(listings, name, space))
        return true;
    if (!space_list_within(solver, problem->data, target, constraints, space, error))
        return false;
    if (weight_of(space) <= MOST_CONFIGS)
        keep(listings, name, space);
    return true;
}
