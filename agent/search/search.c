#include "agent/search/search.h"

#include "core/array.h"
#include "core/hash.h"

#include <glib.h>

struct search {
    GArray *proposals;
    guint next;
};

struct ranked {
    uint64_t rank;
    size_t index;
};

/* A strategy tries a space's configs in order of their rank. */
struct strategy {
    const char *name;
    uint64_t (*rank)(const struct space *space, size_t index, uint64_t seed); /* NULL: only the default */
};

static uint64_t listed_rank(const struct space *space G_GNUC_UNUSED, size_t index, uint64_t seed G_GNUC_UNUSED)
{
    return index;
}

/* The rank depends on the config and not on the problem. So a campaign's problems draw the same configs wherever their
 * spaces overlap, and share the compiled code. */
static uint64_t random_rank(const struct space *space, size_t index, uint64_t seed)
{
    const uint64_t words[] = {seed, hash_bytes(&space->configs[index], sizeof space->configs[index])};
    uint64_t hash = hash_bytes(words, sizeof words);
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
}

static const struct strategy strategies[] = {
    {"smart", random_rank},
    {"random", random_rank},
    {"exhaustive", listed_rank},
    {"none", NULL},
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    return a->rank != b->rank ? (a->rank > b->rank ? 1 : -1) : (a->index > b->index) - (a->index < b->index);
}

static GArray *order_space(const struct strategy *strategy, const struct space *space, uint64_t seed)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    for (size_t i = 0; strategy->rank && i < space->count; i++) {
        struct ranked ranked = {strategy->rank(space, i, seed), i};
        if (i != space->default_index)
            g_array_append_val(order, ranked);
    }
    g_array_sort(order, compare_ranks);
    return order;
}

static void propose(struct search *search, int space, size_t index)
{
    struct proposal proposal = {space, index};
    g_array_append_val(search->proposals, proposal);
}

static void take_turns(struct search *search, GPtrArray *orders, size_t budget)
{
    bool more = true;
    for (guint turn = 0; more; turn++) {
        more = false;
        for (guint space = 0; space < orders->len && search->proposals->len < budget; space++) {
            GArray *order = orders->pdata[space];
            if (turn < order->len) {
                propose(search, (int)space, g_array_index(order, struct ranked, turn).index);
                more = true;
            }
        }
    }
}

struct search *search_new(const char *name, const struct space *spaces, int space_count, size_t budget, uint64_t seed,
                          struct shoal_error *error)
{
    const struct strategy *strategy = NULL;
    for (int i = 0; i < COUNT(strategies); i++)
        if (g_str_equal(name, strategies[i].name))
            strategy = &strategies[i];
    if (!strategy) {
        shoal_error_set(error, "this agent has no search named \"%s\"", name);
        return NULL;
    }
    struct search *search = g_new0(struct search, 1);
    search->proposals = g_array_new(FALSE, FALSE, sizeof(struct proposal));
    g_autoptr(GPtrArray) orders = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int i = 0; i < space_count; i++) {
        propose(search, i, spaces[i].default_index);
        g_ptr_array_add(orders, order_space(strategy, &spaces[i], seed));
    }
    take_turns(search, orders, budget > 0 ? budget : SIZE_MAX);
    return search;
}

void search_free(struct search *search)
{
    if (search)
        g_array_unref(search->proposals);
    g_free(search);
}

size_t search_total(const struct search *search)
{
    return search->proposals->len;
}

bool search_next(struct search *search, struct proposal *proposal)
{
    if (search->next == search->proposals->len)
        return false;
    *proposal = g_array_index(search->proposals, struct proposal, search->next++);
    return true;
}
