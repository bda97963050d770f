/* Which of two workers may use the device that they share. A NULL turn is that of a device which is not shared. */
#ifndef AGENT_TURN_H
#define AGENT_TURN_H

#include <stdbool.h>

struct turn;

struct turn *turn_new(void);
struct turn *turn_ref(struct turn *turn);
void turn_unref(struct turn *turn);

/* Waits that long at most. A worker that did not get the turn is next, until it gives that up. */
bool turn_take(struct turn *turn, const void *worker, int milliseconds);

/* Gives up the turn, or the place as next. It is harmless with neither. */
void turn_give_up(struct turn *turn, const void *worker);

bool turn_is_wanted(struct turn *turn);

#endif
