#include "agent/search/search.h"

#include "core/array.h"
#include "core/hash.h"

struct search {
    GArray *proposals;
    guint next, required;
    GPtrArray *taken; /* for each space, whether each config is tried or proposed */
    size_t spent;     /* how many are */
};

struct ranked {
    uint64_t rank;
    size_t index;
};

/* A strategy tries a space's configs in order of their rank. */
struct strategy {
    const char *name;
    uint64_t (*rank)(const struct table *space, size_t index, uint64_t seed); /* NULL: only the default */
};

static uint64_t listed_rank(const struct table *space G_GNUC_UNUSED, size_t index, uint64_t seed G_GNUC_UNUSED)
{
    return index;
}

/* The rank depends on the config and not on the problem. So a campaign's problems draw the same configs wherever their
 * spaces overlap, and share the compiled code. */
static uint64_t random_rank(const struct table *space, size_t index, uint64_t seed)
{
    const uint64_t words[] = {
        seed, hash_bytes(space->values + index * space->stride, (size_t)space->parameter_count * sizeof(int))};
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

static GArray *order_space(const struct strategy *strategy, const struct table *space, uint64_t seed)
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

static bool take(struct search *search, struct proposal proposal)
{
    bool *taken = (bool *)search->taken->pdata[proposal.space] + proposal.index;
    if (*taken)
        return false;
    search->spent++;
    return *taken = true;
}

static void propose(struct search *search, struct proposal proposal)
{
    if (take(search, proposal))
        g_array_append_val(search->proposals, proposal);
}

/* A config that was tried before uses up its turn, so a search that was interrupted goes on as it would have. */
static void take_turns(struct search *search, GPtrArray *orders, size_t budget)
{
    bool more = true;
    for (guint turn = 0; more; turn++) {
        more = false;
        for (guint space = 0; space < orders->len && search->spent < budget; space++) {
            GArray *order = orders->pdata[space];
            if (turn < order->len) {
                propose(search, (struct proposal){(int)space, g_array_index(order, struct ranked, turn).index});
                more = true;
            }
        }
    }
}

struct search *search_new(const struct search_brief *brief, struct shoal_error *error)
{
    const struct table *spaces = brief->spaces;
    int space_count = brief->space_count;
    const struct strategy *strategy = NULL;
    for (int i = 0; i < COUNT(strategies); i++)
        if (g_str_equal(brief->name, strategies[i].name))
            strategy = &strategies[i];
    if (!strategy) {
        shoal_error_set(error, "this agent has no search named \"%s\"", brief->name);
        return NULL;
    }
    struct search *search = g_new0(struct search, 1);
    search->proposals = g_array_new(FALSE, FALSE, sizeof(struct proposal));
    g_autoptr(GPtrArray) orders = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    search->taken = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < space_count; i++) {
        g_ptr_array_add(search->taken, g_new0(bool, spaces[i].count));
        g_ptr_array_add(orders, order_space(strategy, &spaces[i], brief->seed));
    }
    for (guint i = 0; brief->tried && i < brief->tried->len; i++)
        take(search, g_array_index(brief->tried, struct finding, i).proposal);
    for (guint i = 0; brief->first && i < brief->first->len; i++)
        propose(search, g_array_index(brief->first, struct proposal, i));
    for (int i = 0; i < space_count; i++)
        if (spaces[i].default_index != SEARCH_NO_DEFAULT)
            propose(search, (struct proposal){i, spaces[i].default_index});
    search->required = search->proposals->len;
    take_turns(search, orders, brief->budget > 0 ? brief->budget : SIZE_MAX);
    return search;
}

void search_free(struct search *search)
{
    if (!search)
        return;
    g_array_unref(search->proposals);
    g_ptr_array_unref(search->taken);
    g_free(search);
}

size_t search_required(const struct search *search)
{
    return search->required;
}

size_t search_left(const struct search *search)
{
    return search->proposals->len - search->next;
}

void search_tell(struct search *search G_GNUC_UNUSED, const struct finding *finding G_GNUC_UNUSED)
{
}

char *search_lesson(const struct search *search G_GNUC_UNUSED, int space G_GNUC_UNUSED)
{
    return g_strdup("");
}

bool search_next(struct search *search, struct proposal *proposal)
{
    if (search->next == search->proposals->len)
        return false;
    *proposal = g_array_index(search->proposals, struct proposal, search->next++);
    return true;
}
