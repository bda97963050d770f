#include "coordinator/store/fleet.h"

/* Every statement there touches few rows of tables that grow a thousandfold within seconds. The plans of foreign keys
 * and triggers are kept, so none may count on a table being small. */
const char fleet_session[] = "LISTEN shoal_work; SET enable_seqscan = off; SET enable_bitmapscan = off";

bool fleet_begin(struct store *store, const struct terms *terms, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT set_config('idle_in_transaction_session_timeout', ceil(least($1::float8 / 4, 5)) || 's', true),"
        "       pg_advisory_xact_lock_shared(hashtext('shoal fleet'))";
    return store_begin(store, error) && store_run(store, sql, PARAMETERS(terms->lease_s), error);
}

bool fleet_halt(struct store *store, struct shoal_error *error)
{
    return store_run_script(store,
                            "SET LOCAL idle_in_transaction_session_timeout = '5s';"
                            "SELECT pg_advisory_xact_lock(hashtext('shoal fleet')); SET LOCAL lock_timeout = '5s'",
                            error);
}
