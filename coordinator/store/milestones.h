/* A campaign's progress over time. */
#ifndef COORDINATOR_STORE_MILESTONES_H
#define COORDINATOR_STORE_MILESTONES_H

#include "coordinator/store/store.h"

/* A campaign's progress, as an aggregate of its rows in the view `advances`. */
#define PROGRESS_OF_ADVANCES "progress(sum(ended + begun), sum(total), sum(ended_weight + begun_weight), sum(weight))"

/* Adds one for each campaign that has moved and is due for it. Safe to call from several coordinators at once. */
bool milestones_note(struct store *store, struct shoal_error *error);

/* [{at, progress, jobs, trials}], oldest first, and at last where it stands. Empty until a job has begun. */
cJSON *milestones_list(struct store *store, const char *campaign_id, struct shoal_error *error);

#endif
