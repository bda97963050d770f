/* What earlier work says about a job. */
#ifndef AGENT_LINK_FACTS_H
#define AGENT_LINK_FACTS_H

#include "agent/link/link.h"

/* Appends all pages of its history: the results, winners and trials that it can use. */
enum link_status facts_fetch(struct link *link, link_asker *ask, const char *agent, const cJSON *job, cJSON *facts,
                             struct shoal_error *error);

/* The reply that has their lessons. NULL if its search has no use for them, or no coordinator answers at once. */
cJSON *facts_fetch_neighbours(struct link *link, const char *agent, const cJSON *job);

#endif
