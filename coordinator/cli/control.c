/* shoal pause, resume, cancel, retry and delete */
#include "coordinator/store/control.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/output.h"
#include "coordinator/store/imports.h"
#include "coordinator/store/sources.h"

static bool set(const struct invocation *invocation, const char *control, const char *verb, const char *counted,
                struct shoal_error *error)
{
    const char *name = invocation->options->arguments[0];
    g_autoptr(cJSON) outcome = control_set(invocation->store, name, control, error);
    double jobs = json_number(outcome, "jobs");
    if (jobs == 0)
        return print_outcome(invocation->options->json, outcome, "Campaign %s has ended already", name);
    return print_outcome(invocation->options->json, outcome, "%s %s. Jobs %s: %.0f", verb, name, counted, jobs);
}

bool command_pause(const struct invocation *invocation, struct shoal_error *error)
{
    return set(invocation, "paused", "Paused", "that wait for shoal resume", error);
}

bool command_resume(const struct invocation *invocation, struct shoal_error *error)
{
    return set(invocation, "active", "Resumed", "to go", error);
}

bool command_cancel(const struct invocation *invocation, struct shoal_error *error)
{
    return set(invocation, "cancelled", "Cancelled", "that will not run", error);
}

bool command_retry(const struct invocation *invocation, struct shoal_error *error)
{
    g_autoptr(cJSON) outcome = control_retry(invocation->store, invocation->options->arguments[0], error);
    return print_outcome(invocation->options->json, outcome, "Failed jobs of %s that are queued again: %.0f",
                         json_text(outcome, "name"), json_number(outcome, "retried"));
}

bool command_delete(const struct invocation *invocation, struct shoal_error *error)
{
    g_autoptr(cJSON) source = sources_find(invocation->store, invocation->options->arguments[0], error);
    if (!source)
        return false;
    if (source_is(source, "release"))
        return shoal_fail(error, "release %s is immutable, and cannot be deleted", json_text(source, "name"));
    if (source_is(source, "import")) {
        g_autoptr(cJSON) gone = imports_delete(invocation->store, source, error);
        return print_outcome(invocation->options->json, gone, "Deleted %s. Entries that went with it: %.0f",
                             json_text(gone, "name"), json_number(gone, "entries"));
    }
    g_autoptr(cJSON) outcome = control_delete(invocation->store, invocation->options->arguments[0], error);
    return print_outcome(invocation->options->json, outcome, "Deleted %s. Jobs that went with it: %.0f",
                         json_text(outcome, "name"), json_number(outcome, "jobs"));
}
