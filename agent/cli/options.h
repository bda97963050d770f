/* The flags of shoal-agent's commands, as they were typed. */
#ifndef AGENT_CLI_OPTIONS_H
#define AGENT_CLI_OPTIONS_H

#include "core/flag_table.h"

enum option_group {
    OPTIONS_WORK = 1 << 0,
    OPTIONS_TRY = 1 << 1,
    OPTIONS_REPLAY = 1 << 2,
    OPTIONS_DOCTOR = 1 << 3,
};

/* Lists end with NULL. A flag that was not given is NULL or false. */
struct options {
    char **arguments, **coordinators, **devices, **targets, **plugins;
    char *authority, *token_file, *cache_size, *miopen_driver, *engine, *log_format, *name, *compilers;
    char *compile_timeout, *trial_timeout, *probe_tolerance, *ready_descriptor, *child;
    char *solver, *config, *target, *device, *cache, *seed, *search, *budget;
    gboolean build_only, exit_when_idle, json, quiet, verbose, help, version;
};

extern const struct flag options_flags[];

void options_clear(struct options *options);

#endif
