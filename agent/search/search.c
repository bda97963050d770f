#include "agent/search/search.h"

#include "agent/search/lesson.h"
#include "agent/search/smart.h"
#include "core/array.h"

enum {
    AHEAD_PER_COMPILER = 4, /* of a search whose order is fixed */
    MOST_OPEN_TRIALS = 200, /* of a smart search with no budget */
    USUALLY_LEFT = 4,
};

struct search {
    struct search_brief brief;
    const struct strategy *strategy;
    struct ledger ledger;
    struct smart *smart; /* every search leaves lessons */
    GArray *planned;     /* the required proposals, and then those of a fixed order */
    guint next, required;
};

struct ranked {
    uint64_t rank;
    size_t index;
};

struct strategy {
    const char *name;
    uint64_t (*rank)(const struct table *space, size_t index, uint64_t seed); /* of a fixed order, or NULL */
    bool guided;
};

static uint64_t listed_rank(const struct table *space G_GNUC_UNUSED, size_t index, uint64_t seed G_GNUC_UNUSED)
{
    return index;
}

static const struct strategy strategies[] = {
    {"smart", NULL, true},
    {"random", table_draw, false},
    {"exhaustive", listed_rank, false},
    {"none", NULL, false},
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static GArray *order_space(const struct strategy *strategy, const struct table *space, uint64_t seed)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    for (size_t i = 0; i < space->count; i++)
        if (i != space->default_index)
            g_array_append_vals(order, &(struct ranked){strategy->rank(space, i, seed), i}, 1);
    g_array_sort(order, compare_ranks);
    return order;
}

static bool is_spent(const struct search *search)
{
    size_t most = search->strategy->guided ? MOST_OPEN_TRIALS : SIZE_MAX;
    return search->ledger.spent >= (search->brief.budget > 0 ? search->brief.budget : most);
}

/* It counts as spent from now on, and as out once it is proposed. */
static void plan(struct search *search, int space, size_t index)
{
    const struct proposal proposal = {.space = space, .index = index, .waits = true};
    if (ledger_reserve(&search->ledger, proposal))
        g_array_append_val(search->planned, proposal);
}

/* A config that was tried before uses up its turn, so a search that was interrupted goes on as it would have. */
static void take_turns(struct search *search)
{
    g_autoptr(GPtrArray) orders = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int i = 0; i < search->brief.space_count; i++)
        g_ptr_array_add(orders, order_space(search->strategy, &search->brief.spaces[i], search->brief.seed));
    bool more = true;
    for (guint turn = 0; more; turn++) {
        more = false;
        for (guint space = 0; space < orders->len && !is_spent(search); space++) {
            GArray *order = orders->pdata[space];
            if (turn < order->len) {
                plan(search, (int)space, g_array_index(order, struct ranked, turn).index);
                more = true;
            }
        }
    }
}

/* A space with a first config or an earlier trial may come to have a result, which needs its default's time. */
static void plan_required(struct search *search)
{
    const struct search_brief *brief = &search->brief;
    g_autofree bool *begun = g_new0(bool, (size_t)brief->space_count);
    g_autoptr(GArray) defaults = g_array_new(FALSE, FALSE, sizeof(struct proposal));
    for (guint i = 0; brief->tried && i < brief->tried->len; i++) {
        search_tell(search, &g_array_index(brief->tried, struct finding, i));
        begun[g_array_index(brief->tried, struct finding, i).proposal.space] = true;
    }
    for (guint i = 0; brief->first && i < brief->first->len; i++) {
        const struct proposal *first = &g_array_index(brief->first, struct proposal, i);
        plan(search, first->space, first->index);
        begun[first->space] = true;
    }
    for (int i = 0; i < brief->space_count; i++)
        if (brief->spaces[i].default_index != SEARCH_NO_DEFAULT)
            g_array_append_vals(defaults, &(struct proposal){.space = i, .index = brief->spaces[i].default_index}, 1);
    if (search->strategy->guided)
        ledger_look_up(&search->ledger, (const struct proposal *)(void *)defaults->data, (int)defaults->len);
    for (guint i = 0; i < defaults->len; i++) {
        const struct proposal *proposal = &g_array_index(defaults, struct proposal, i);
        if (begun[proposal->space] || !search->strategy->guided || !smart_holds_back(search->smart, proposal->space))
            plan(search, proposal->space, proposal->index);
    }
    search->required = search->planned->len;
}

struct search *search_new(const struct search_brief *brief, struct shoal_error *error)
{
    const struct strategy *strategy = NULL;
    for (int i = 0; i < COUNT(strategies); i++)
        if (g_str_equal(brief->name, strategies[i].name))
            strategy = &strategies[i];
    if (!strategy) {
        shoal_error_set(error, "this agent has no search named \"%s\"", brief->name);
        return NULL;
    }
    struct search *search = g_new(struct search, 1);
    *search = (struct search){
        .brief = *brief, .strategy = strategy, .planned = g_array_new(FALSE, FALSE, sizeof(struct proposal))};
    ledger_start(&search->ledger, &search->brief);
    search->smart = smart_new(&search->brief, &search->ledger);
    plan_required(search);
    if (strategy->rank)
        take_turns(search);
    return search;
}

void search_free(struct search *search)
{
    if (!search)
        return;
    smart_free(search->smart);
    ledger_clear(&search->ledger);
    g_array_unref(search->planned);
    g_free(search);
}

size_t search_required(const struct search *search)
{
    return search->required;
}

size_t search_left(const struct search *search)
{
    const struct search_brief *brief = &search->brief;
    size_t planned = search->planned->len - search->next;
    if (!search->strategy->guided || is_spent(search))
        return planned;
    size_t untried = 0;
    for (int i = 0; i < brief->space_count; i++)
        untried += brief->spaces[i].count;
    untried -= search->ledger.spent;
    return planned + MIN(untried, brief->budget > 0 ? brief->budget - search->ledger.spent : USUALLY_LEFT);
}

/* A trial whose code is ready is quick, and the next choice is the better for knowing its time. Spaces cannot be
 * compared before their defaults have been. */
static bool choose(struct search *search, struct proposal *proposal)
{
    const struct ledger *ledger = &search->ledger;
    bool awaits_required = false;
    for (guint i = 0; i < search->required; i++)
        awaits_required = awaits_required || ledger_is_out(ledger, g_array_index(search->planned, struct proposal, i));
    if (!search->strategy->guided || is_spent(search) || ledger->out > ledger->waiting || awaits_required ||
        ledger->waiting >= MAX(search->brief.compilers, 1) || !smart_choose(search->smart, proposal))
        return false;
    return ledger_reserve(&search->ledger, *proposal);
}

bool search_next(struct search *search, struct proposal *proposal)
{
    if (search->next == search->planned->len) {
        if (!choose(search, proposal))
            return false;
    } else if (search->next < search->required ||
               search->ledger.waiting < AHEAD_PER_COMPILER * MAX(search->brief.compilers, 1)) {
        *proposal = g_array_index(search->planned, struct proposal, search->next++);
    } else {
        return false;
    }
    ledger_send_out(&search->ledger, *proposal);
    smart_expect(search->smart, *proposal);
    if (search->brief.rehearsal) {
        ledger_settle(&search->ledger, *proposal);
        smart_suppose(search->smart, *proposal);
    }
    return true;
}

void search_tell(struct search *search, const struct finding *finding)
{
    ledger_settle(&search->ledger, finding->proposal);
    smart_tell(search->smart, finding);
}

char *search_lesson(const struct search *search, int space)
{
    return smart_lesson(search->smart, space);
}

double search_lesson_best_ms(const char *lesson, int parameter_count)
{
    g_autofree struct lesson *read = g_new(struct lesson, 1);
    lesson_read(lesson, parameter_count, read);
    return read->best_ms;
}
