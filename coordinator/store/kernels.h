/* The code objects of results. Each is stored once, before the job ends, and stays while a result needs it. */
#ifndef COORDINATOR_STORE_KERNELS_H
#define COORDINATOR_STORE_KERNELS_H

#include "coordinator/store/call.h"

/* Keeps any piece, if the caller holds its lease, and replies whether the whole kernel is there. */
bool kernels_receive(struct store *store, struct call *call, struct shoal_error *error);

/* A text cell with the digests of a result's kernels, and blanks between them. */
void kernels_add_cell(struct columns *columns, const cJSON *result);

/* Removes those that only this campaign needs. It must be in the transaction that removes the campaign, and first. */
bool kernels_release(struct store *store, const char *campaign, struct shoal_error *error);

#endif
