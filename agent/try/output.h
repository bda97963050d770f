#ifndef AGENT_TRY_OUTPUT_H
#define AGENT_TRY_OUTPUT_H

#include "agent/try/attempt.h"

/* On stdout: what was tried and where, the outcome, and the time or the whole message. */
bool output_attempt(const struct attempt *attempt, bool json, struct shoal_error *error);

#endif
