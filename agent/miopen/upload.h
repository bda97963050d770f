#ifndef AGENT_MIOPEN_UPLOAD_H
#define AGENT_MIOPEN_UPLOAD_H

#include "agent/miopen/inquiry.h"

/* Sends the kernels that the database lacks, and gives the digests of all that it then has. One that it cannot take is
 * left out with a warning, since MIOpen compiles what it does not find. */
cJSON *upload_kernels(struct inquiry *inquiry, const struct perfdb *kernels);

#endif
