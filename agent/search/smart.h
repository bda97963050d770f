/* The model-guided search: of all configs of all spaces, the one that is expected to gain most for what it costs. */
#ifndef AGENT_SEARCH_SMART_H
#define AGENT_SEARCH_SMART_H

#include "agent/search/ledger.h"

struct smart;

/* It reads the brief's neighbours only now. The brief and the ledger must outlive it. */
struct smart *smart_new(const struct search_brief *brief, struct ledger *ledger);
void smart_free(struct smart *smart);

/* Whether the space's default is not worth compiling, unless the other spaces disappoint. */
bool smart_holds_back(struct smart *smart, int space);

/* False when nothing is left, or with no budget when nothing is worth its cost. */
bool smart_choose(struct smart *smart, struct proposal *proposal);

void smart_expect(struct smart *smart, struct proposal proposal);
void smart_tell(struct smart *smart, const struct finding *finding);

/* Takes a space's default to have the time that the neighbours suggest. */
void smart_suppose(struct smart *smart, struct proposal proposal);

char *smart_lesson(const struct smart *smart, int space);

#endif
