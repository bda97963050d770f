#include "coordinator/store/health.h"

cJSON *health_server(struct store *store, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT split_part(current_setting('server_version'), ' ', 1) AS version, current_database() AS name,"
        "       current_user AS user, current_setting('fsync')::boolean AS fsync,"
        "       has_database_privilege(current_database(), 'CREATE') AS may_create";
    return store_row(store, sql, NO_PARAMETERS, error);
}

cJSON *health_coordinators(struct store *store, struct shoal_error *error)
{
    static const char sql[] = "SELECT DISTINCT application_name AS name FROM pg_stat_activity"
                              " WHERE datname = current_database() AND application_name ~ '^shoal (serve|tune) '"
                              " ORDER BY 1";
    return store_rows(store, sql, NO_PARAMETERS, error);
}
