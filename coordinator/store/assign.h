/* The statements behind claims. Each adds a "job" to the replies of the calls that get one. An offer is a campaign on a
 * target: {campaign, target, pinned, doubted, rivalled}. */
#ifndef COORDINATOR_STORE_ASSIGN_H
#define COORDINATOR_STORE_ASSIGN_H

#include "coordinator/store/call.h"

/* The jobs that they hold already. */
bool assign_held(struct store *store, const GPtrArray *calls, struct shoal_error *error);

/* Leases the offer's next jobs to devices that are alike and hold none, and pins it to them if it is not pinned. */
bool assign_queued(struct store *store, const cJSON *offer, const GPtrArray *calls, struct shoal_error *error);

/* The next queued job of the offers that no such builder has had. It stays queued. */
bool assign_to_builder(struct store *store, const cJSON *offers, struct call *call, struct shoal_error *error);

/* The same for a device, from the campaign and target of the job that it names, and only if its turn is near. */
bool assign_preview(struct store *store, struct call *call, struct shoal_error *error);

#endif
