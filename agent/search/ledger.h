/* What a search has proposed, what is still out, and which configs' code is compiled. */
#ifndef AGENT_SEARCH_LEDGER_H
#define AGENT_SEARCH_LEDGER_H

#include "agent/search/search.h"

enum code_knowledge {
    CODE_UNKNOWN,
    CODE_MISSING,
    CODE_COMING, /* it is being compiled, or a proposal has asked for it */
    CODE_READY,
};

struct ledger {
    size_t spent; /* configs that were taken: tried before, planned or proposed */
    int out;      /* proposals that have not been told of */
    int waiting;  /* of those, the ones that wait for their code */

    const struct search_brief *brief;
    GPtrArray *entries;    /* for each space, a byte for each config */
    GHashTable *codes;     /* of the configs that were looked up */
    GHashTable *asked_for; /* identities of code: whether a config that needs it has been told of */
};

/* The brief must outlive it. */
void ledger_start(struct ledger *ledger, const struct search_brief *brief);
void ledger_clear(struct ledger *ledger);

bool ledger_is_taken(const struct ledger *ledger, struct proposal proposal);

bool ledger_is_out(const struct ledger *ledger, struct proposal proposal);

/* Takes the config, unless it is taken already. */
bool ledger_reserve(struct ledger *ledger, struct proposal proposal);

/* Of one that was reserved. */
void ledger_send_out(struct ledger *ledger, struct proposal proposal);

/* It is out no more, or was tried before. */
void ledger_settle(struct ledger *ledger, struct proposal proposal);

void ledger_look_up(struct ledger *ledger, const struct proposal *proposals, int count);
enum code_knowledge ledger_code(const struct ledger *ledger, struct proposal proposal);

#endif
