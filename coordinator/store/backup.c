#include "coordinator/store/backup.h"

#include "coordinator/store/health.h"
#include "coordinator/store/migrate.h"
#include "coordinator/store/programs.h"
#include "core/error.h"
#include "core/log.h"
#include "core/stop.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static void prepare_child(void *data G_GNUC_UNUSED)
{
    stop_prepare_child(SIGTERM);
}

/* On the store's database. */
static bool run(struct store *store, const char **argv, struct shoal_error *error)
{
    g_autofree char *program = programs_find(argv[0], store_server_major(store), error);
    g_auto(GStrv) environment = program ? store_environment(store, error) : NULL;
    if (!environment)
        return false;
    g_autofree char *said = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    argv[0] = program;
    if (!g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_STDOUT_TO_DEV_NULL, prepare_child, NULL, NULL, &said,
                      &status, &cause))
        return shoal_fail(error, "%s", cause->message);
    return g_spawn_check_wait_status(status, &cause) ||
           shoal_fail(error, "%s", *said ? g_strchomp(said) : cause->message);
}

static bool sync_folder_of(const char *path)
{
    g_autofree char *name = g_path_get_dirname(path);
    int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = folder >= 0 && fsync(folder) == 0;
    return folder >= 0 && close(folder) == 0 && synced;
}

bool backup_write(struct store *store, const char *path, int *version, struct shoal_error *error)
{
    if (!migrate_read_version(store, version, error))
        return false;
    if (*version == 0)
        return shoal_fail(error, "the database holds nothing of Shoal's: is SHOAL_HOME, SHOAL_DB or --db as it was?");
    g_autofree char *aside = g_strconcat(path, ".XXXXXX", NULL);
    int file = g_mkstemp_full(aside, O_WRONLY | O_CLOEXEC, 0600);
    if (file < 0)
        return fail_errno(error, "cannot write %s", path);
    const char *argv[] = {
        "pg_dump", "--format=custom", "--schema=shoal", "--no-privileges", "--no-password", "--file", aside, NULL};
    bool written = (run(store, argv, error) || fail_within(error, "cannot write %s", path)) &&
                   ((fsync(file) == 0 && rename(aside, path) == 0 && sync_folder_of(path)) ||
                    fail_errno(error, "cannot write %s", path));
    close(file);
    if (!written && unlink(aside) != 0)
        log_debug("cannot remove %s", aside);
    return written;
}

/* Any command makes the schema, so a schema alone does not count. */
static bool check_empty(struct store *store, struct shoal_error *error)
{
    static const char sql[] = "SELECT EXISTS (TABLE sources) OR EXISTS (TABLE access_tokens) AS used";
    int version = 0;
    g_autoptr(cJSON) coordinators = health_coordinators(store, error);
    if (!coordinators || !migrate_read_version(store, &version, error) || !migrate_check_version(version, error))
        return false;
    if (coordinators->child)
        return shoal_fail(error, "the database is in use: stop %s first", json_text(coordinators->child, "name"));
    g_autoptr(cJSON) row = version > 0 ? store_row(store, sql, NO_PARAMETERS, error) : cJSON_CreateObject();
    return row && (!json_flag(row, "used") ||
                   shoal_fail(error, "the database has sources or tokens, and a restore overwrites nothing: give a new "
                                     "one with --db, or another SHOAL_HOME"));
}

bool backup_restore(struct store *store, const char *path, int *version, struct shoal_error *error)
{
    g_autofree char *file = g_canonicalize_filename(path, NULL);
    const char *argv[] = {"pg_restore",
                          "--single-transaction",
                          "--schema=shoal",
                          "--no-owner",
                          "--no-privileges",
                          "--no-password",
                          "--dbname=application_name=pg_restore",
                          file,
                          NULL};
    /* The lock lasts as long as the connection, and keeps other commands from making a schema meanwhile. */
    return store_run(store, "SELECT pg_advisory_lock(" MIGRATE_LOCK ")", NO_PARAMETERS, error) &&
           check_empty(store, error) &&
           store_run_script(store, "DROP SCHEMA IF EXISTS shoal CASCADE; CREATE SCHEMA shoal", error) &&
           (run(store, argv, error) || fail_within(error, "cannot restore %s", path)) &&
           migrate_read_version(store, version, error) &&
           (*version > 0 || shoal_fail(error, "%s is no backup of Shoal's", path)) && migrate(store, error) &&
           store_run_script(store, "ANALYZE", error);
}
