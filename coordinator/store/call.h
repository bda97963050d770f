/* An agent's request on its way through the store. Requests are handled in sets, as arrays of pointers to these, and no
 * set holds two of one device. */
#ifndef COORDINATOR_STORE_CALL_H
#define COORDINATOR_STORE_CALL_H

#include "coordinator/store/store.h"
#include "core/message.h"
#include "shoal_description.h"

/* How one coordinator treats its agents. */
struct terms {
    char lease_s[G_ASCII_DTOSTR_BUF_SIZE];
    bool tethered;        /* they end with this connection */
    const char *campaign; /* the id of the only one whose jobs are given out; NULL for all */
    const struct shoal_description *const *descriptions; /* of the operators whose ranges it can refine */
};

struct call {
    enum message_type type;
    const cJSON *message; /* checked */
    const char *agent;
    cJSON *reply; /* an object, which each step adds to */

    const char *access_token_id; /* NULL where none is needed */
    const cJSON *caller;         /* from agents_touch; NULL for a device that has not said hello, or has left */
    bool jobless;                /* it is known to hold no lease */
    bool brings_all_trials;      /* it ends a job that had reported none */
    bool ranged;                 /* that job is a point of a range */
    const char *key;             /* of the job that it ends, while leases_finish runs */
    cJSON *quarantine;           /* {name, device, quarantine}, if this call has put its device there */
};

/* The call that a row is about. Statements number a set from 1, as the column "n". */
static inline struct call *call_of(const GPtrArray *calls, const cJSON *row)
{
    return calls->pdata[(guint)json_number(row, "n") - 1];
}

/* One column, of their agents. */
static inline struct columns *calls_agents(const GPtrArray *calls)
{
    struct columns *agents = columns_new("t");
    for (guint i = 0; i < calls->len; i++)
        columns_text(agents, ((const struct call *)calls->pdata[i])->agent);
    return agents;
}

#endif
