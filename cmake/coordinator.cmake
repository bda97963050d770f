# The program shoal.
add_library(coordinator STATIC
    coordinator/cli/access.c coordinator/cli/agents.c coordinator/cli/certificate.c coordinator/cli/control.c
    coordinator/cli/db_check.c coordinator/cli/db_diff.c coordinator/cli/db_lookup.c coordinator/cli/db_merge.c
    coordinator/cli/entry_output.c coordinator/cli/export.c coordinator/cli/export_trials.c
    coordinator/cli/file_output.c coordinator/cli/import.c coordinator/cli/install.c coordinator/cli/key_argument.c
    coordinator/cli/local_agent.c coordinator/cli/miopen_home.c coordinator/cli/options.c coordinator/cli/output.c
    coordinator/cli/pins.c coordinator/cli/problems.c coordinator/cli/results.c coordinator/cli/serve.c
    coordinator/cli/status.c coordinator/cli/submit.c coordinator/cli/summary.c coordinator/cli/tune.c
    coordinator/cli/watch.c
    coordinator/dispatch/answer.c coordinator/dispatch/dispatcher.c coordinator/dispatch/inbox.c
    coordinator/dispatch/listener.c coordinator/dispatch/outbox.c coordinator/dispatch/request.c
    coordinator/input/command_reader.c coordinator/input/command_writer.c coordinator/input/driver_flags.c
    coordinator/input/line.c coordinator/input/lines.c coordinator/input/list_targets.c coordinator/input/overrides.c
    coordinator/input/problem_list.c coordinator/input/words.c
    coordinator/store/access.c coordinator/store/agents.c coordinator/store/assign.c coordinator/store/campaigns.c
    coordinator/store/claims.c coordinator/store/cluster.c coordinator/store/code.c coordinator/store/columns.c
    coordinator/store/control.c coordinator/store/enqueue.c coordinator/store/entries.c coordinator/store/findings.c
    coordinator/store/fleet.c coordinator/store/history.c coordinator/store/imports.c coordinator/store/leases.c
    coordinator/store/lessons.c coordinator/store/migrate.c coordinator/store/private_server.c
    coordinator/store/results.c coordinator/store/setbacks.c coordinator/store/sources.c coordinator/store/store.c
    coordinator/store/submit.c coordinator/store/trials.c)
target_link_libraries(coordinator PUBLIC common PkgConfig::PQ PkgConfig::CRYPTO "${NNG}")
file(GLOB migrations CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" schema/[0-9]*.sql)
embed_list(coordinator migrations ${migrations})
embed_source(coordinator roles_sql schema/roles.sql)
add_executable(shoal coordinator/cli/main.c)
target_link_libraries(shoal PRIVATE coordinator)
