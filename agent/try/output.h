#ifndef AGENT_TRY_OUTPUT_H
#define AGENT_TRY_OUTPUT_H

#include "agent/try/retrial.h"

/* On stdout: what was tried and where, the outcome, and the time or the whole message. */
void output_retrial(const struct retrial *retrial, bool json);

#endif
