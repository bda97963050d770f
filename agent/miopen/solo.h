#ifndef AGENT_MIOPEN_SOLO_H
#define AGENT_MIOPEN_SOLO_H

#include "agent/miopen/inquiry.h"

/* Runs the best contenders again, each alone, to verify and time it. Leaves them fastest first, and with a reason all
 * but the record: the four fastest, and the fastest that needs no workspace. */
void solo_choose_record(struct inquiry *inquiry);

#endif
