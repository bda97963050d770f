/* Which plans have their code compiled, here or anywhere in the fleet. It only guides a search, so an answer that is
 * out of date harms nothing. Any thread may call. */
#ifndef AGENT_COMPILE_STOCK_H
#define AGENT_COMPILE_STOCK_H

#include "agent/compile/pool.h"

struct stock;

struct stock_item {
    uint64_t identity; /* of the code */
    enum code_progress progress;
};

/* Both must outlive it. */
struct stock *stock_new(struct pool *pool, struct link *link);
void stock_free(struct stock *stock);

/* It asks the coordinator once at most for every MESSAGE_MAX_STOCK_KEYS plans. */
void stock_look_up(struct stock *stock, const struct toolchain *toolchain, const struct shoal_plan *plans, int count,
                   struct stock_item *items);

#endif
