/* What each command does. The table that names them is in main.c. */
#ifndef COORDINATOR_CLI_COMMANDS_H
#define COORDINATOR_CLI_COMMANDS_H

#include "coordinator/cli/options.h"
#include "coordinator/store/store.h"

/* What main has made ready, as the command's row asks. Data goes to stdout, which main checks at the end. */
struct invocation {
    const struct options *options;
    const struct shoal_description *const *descriptions;
    const GPtrArray *problems; /* read from the arguments */
    const GPtrArray *files;    /* likewise, as a perfdb for each target */
    struct store *store;
    int stop;
};

/* An action that fails with an empty error has said all there is to say. */
typedef bool command_action(const struct invocation *invocation, struct shoal_error *error);

command_action command_tune, command_problems, command_submit, command_serve, command_status, command_wait;
command_action command_pause, command_resume, command_cancel, command_retry, command_delete;
command_action command_results, command_show, command_sources, command_import, command_export, command_agents,
    command_drain;
command_action command_release_create, command_release_list, command_release_diff, command_ranges, command_report;
command_action command_backup, command_restore, command_doctor;
command_action command_convert, command_merge, command_diff, command_check, command_lookup;
command_action command_access_init, command_access_add, command_access_revoke, command_access_list,
    command_access_roles;

#endif
