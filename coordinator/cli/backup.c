/* shoal backup and restore */
#include "coordinator/store/backup.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/output.h"

typedef bool transfer(struct store *store, const char *path, int stop, int *version, struct shoal_error *error);

static bool run(const struct invocation *invocation, const char *name, transfer *action, const char *verb,
                struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const char *path = options->arguments[0];
    if (g_str_equal(path, "-"))
        return shoal_fail(error, "a backup is a file, and cannot be standard input or output");
    struct store *store = store_open(options->database, name, invocation->stop, error);
    int version = 0;
    bool done = store && action(store, path, invocation->stop, &version, error);
    store_close(store);
    g_autoptr(cJSON) outcome = cJSON_CreateObject();
    json_add_text(outcome, "path", path);
    cJSON_AddNumberToObject(outcome, "schema", version);
    return done && print_outcome(options->json, outcome, "%s %s, of schema version %d", verb, path, version);
}

bool command_backup(const struct invocation *invocation, struct shoal_error *error)
{
    return run(invocation, "backup", backup_write, "Wrote", error);
}

bool command_restore(const struct invocation *invocation, struct shoal_error *error)
{
    return run(invocation, "restore", backup_restore, "Restored", error);
}
