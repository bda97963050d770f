/* Keeps the very code that a result was verified with, for `export --with-code`. */
#ifndef AGENT_JOB_KEEPSAKES_H
#define AGENT_JOB_KEEPSAKES_H

#include "agent/job/tuning.h"

/* The "kernels" of a finalist's result. */
cJSON *keepsakes_upload(const struct tuning *tuning, const struct candidate *finalist);

#endif
