#include "coordinator/store/migrate.h"

#include "coordinator/store/access.h"
#include "core/error.h"

/* The texts of schema/, in order of their numbers, and then NULL. */
extern const char *const migrations[];

int migrate_newest(void)
{
    return (int)g_strv_length((char **)migrations);
}

bool migrate_check_version(int version, struct shoal_error *error)
{
    return version <= migrate_newest() ||
           shoal_fail(error, "the database has schema version %d, and this Shoal knows only %d: use a newer Shoal",
                      version, migrate_newest());
}

bool migrate_read_version(struct store *store, int *version, struct shoal_error *error)
{
    g_autoptr(cJSON) table =
        store_row(store, "SELECT true AS found FROM pg_tables WHERE schemaname = 'shoal' AND tablename = 'migrations'",
                  NO_PARAMETERS, error);
    *version = 0;
    if (!json_flag(table, "found"))
        return table != NULL;
    g_autoptr(cJSON) row =
        store_row(store, "SELECT max(version) AS version FROM shoal.migrations", NO_PARAMETERS, error);
    *version = (int)json_number(row, "version");
    return row != NULL;
}

static bool apply_missing(struct store *store, struct shoal_error *error)
{
    int version = 0;
    if (!store_run(store, "SELECT pg_advisory_xact_lock(" MIGRATE_LOCK ")", NO_PARAMETERS, error) ||
        !migrate_read_version(store, &version, error) || !migrate_check_version(version, error))
        return false;
    if (version == 0 && !store_run_script(store,
                                          "CREATE SCHEMA IF NOT EXISTS shoal;"
                                          "CREATE TABLE shoal.migrations (version integer PRIMARY KEY,"
                                          " applied_at timestamptz NOT NULL DEFAULT now())",
                                          error))
        return fail_within(error, "cannot make Shoal's schema");
    while (version++ < migrate_newest()) {
        g_autofree char *number = g_strdup_printf("%d", version);
        if (!store_run_script(store, migrations[version - 1], error) ||
            !store_run(store, "INSERT INTO shoal.migrations (version) VALUES ($1)", PARAMETERS(number), error))
            return fail_within(error, "cannot migrate to schema version %d", version);
    }
    return access_renew_roles(store, error);
}

bool migrate(struct store *store, struct shoal_error *error)
{
    int version = 0;
    if (!migrate_read_version(store, &version, error) || !migrate_check_version(version, error))
        return false;
    return version == migrate_newest() ||
           (store_begin(store, error) && store_end(store, apply_missing(store, error), error));
}
