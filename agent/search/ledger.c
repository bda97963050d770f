#include "agent/search/ledger.h"

enum {
    TAKEN = 1,
    OUT = 2,
    WAITING = 4,
    LOOKED_UP = 8,
    READY = 16,
};

void ledger_start(struct ledger *ledger, const struct search_brief *brief)
{
    *ledger = (struct ledger){.brief = brief,
                              .entries = g_ptr_array_new_with_free_func(g_free),
                              .codes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .asked_for = g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (int i = 0; i < brief->space_count; i++)
        g_ptr_array_add(ledger->entries, g_malloc0(brief->spaces[i].count));
}

void ledger_clear(struct ledger *ledger)
{
    g_hash_table_unref(ledger->asked_for);
    g_hash_table_unref(ledger->codes);
    g_ptr_array_unref(ledger->entries);
}

static unsigned char *entry_of(const struct ledger *ledger, struct proposal proposal)
{
    return (unsigned char *)ledger->entries->pdata[proposal.space] + proposal.index;
}

bool ledger_is_taken(const struct ledger *ledger, struct proposal proposal)
{
    return *entry_of(ledger, proposal) & TAKEN;
}

bool ledger_is_out(const struct ledger *ledger, struct proposal proposal)
{
    return *entry_of(ledger, proposal) & OUT;
}

bool ledger_reserve(struct ledger *ledger, struct proposal proposal)
{
    if (ledger_is_taken(ledger, proposal))
        return false;
    *entry_of(ledger, proposal) |= TAKEN;
    ledger->spent++;
    return true;
}

void ledger_send_out(struct ledger *ledger, struct proposal proposal)
{
    unsigned char *entry = entry_of(ledger, proposal);
    struct code_state *code = g_hash_table_lookup(ledger->codes, entry);
    *entry |= OUT | (proposal.waits ? WAITING : 0);
    ledger->out++;
    ledger->waiting += proposal.waits;
    if (code && !g_hash_table_contains(ledger->asked_for, &code->identity))
        g_hash_table_insert(ledger->asked_for, &code->identity, NULL);
}

void ledger_settle(struct ledger *ledger, struct proposal proposal)
{
    unsigned char *entry = entry_of(ledger, proposal);
    struct code_state *code = g_hash_table_lookup(ledger->codes, entry);
    ledger_reserve(ledger, proposal);
    ledger->out -= (*entry & OUT) != 0;
    ledger->waiting -= (*entry & WAITING) != 0;
    *entry = (unsigned char)(*entry & ~(OUT | WAITING));
    if (code)
        g_hash_table_insert(ledger->asked_for, &code->identity, code);
}

void ledger_look_up(struct ledger *ledger, const struct proposal *proposals, int count)
{
    g_autofree struct code_state *states = g_new0(struct code_state, (size_t)count);
    ledger->brief->look_up_code(ledger->brief->data, proposals, count, states);
    for (int i = 0; i < count; i++) {
        unsigned char *entry = entry_of(ledger, proposals[i]);
        if (!(*entry & LOOKED_UP))
            g_hash_table_insert(ledger->codes, entry, g_memdup2(&states[i], sizeof states[i]));
        *entry |= LOOKED_UP | (states[i].ready ? READY : 0);
    }
}

enum code_knowledge ledger_code(const struct ledger *ledger, struct proposal proposal)
{
    const unsigned char *entry = entry_of(ledger, proposal);
    if (!(*entry & LOOKED_UP) || (*entry & READY))
        return *entry & READY ? CODE_READY : CODE_UNKNOWN;
    const struct code_state *code = g_hash_table_lookup(ledger->codes, entry);
    void *told = NULL;
    if (g_hash_table_lookup_extended(ledger->asked_for, &code->identity, NULL, &told))
        return told ? CODE_READY : CODE_COMING;
    return code->coming ? CODE_COMING : CODE_MISSING;
}
