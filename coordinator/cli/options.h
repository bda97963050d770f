/* The flags of every command, and what they mean. */
#ifndef COORDINATOR_CLI_OPTIONS_H
#define COORDINATOR_CLI_OPTIONS_H

#include "coordinator/input/problem_list.h"
#include "core/flag_table.h"

enum option_group {
    OPTIONS_JSON = 1 << 0,
    OPTIONS_DATABASE = 1 << 1,
    OPTIONS_INPUT = 1 << 2,
    OPTIONS_LISTING = 1 << 3,
    OPTIONS_CAMPAIGN = 1 << 4,
    OPTIONS_SUBMIT = 1 << 5,
    OPTIONS_TUNE = 1 << 6,
    OPTIONS_OUTPUT = 1 << 7,
    OPTIONS_ONE_TARGET = 1 << 8,
    OPTIONS_WATCH = 1 << 9,
    OPTIONS_SERVE = 1 << 10,
    OPTIONS_CERTIFICATE = 1 << 11,
    OPTIONS_TOKEN = 1 << 12,
    OPTIONS_IMPORT = 1 << 13,
    OPTIONS_EXPORT = 1 << 14,
    OPTIONS_MERGE = 1 << 15,
    OPTIONS_PREFER = 1 << 16,
    OPTIONS_FILE_TARGET = 1 << 17,
    OPTIONS_OWN_SOLVERS = 1 << 18,
    OPTIONS_SKIP_BAD = 1 << 19,
    OPTIONS_RELEASE = 1 << 20,
    OPTIONS_COMPARISON = 1 << 21,
    OPTIONS_REPORT = 1 << 22,
    OPTIONS_READ_ONLY = 1 << 23,
    OPTIONS_DOCTOR = 1 << 24,
    OPTIONS_UNOPENED_DATABASE = 1 << 25, /* the command connects by itself, and migrates nothing */
};

enum listing {
    LISTING_KEY,
    LISTING_PERF_KEY,
    LISTING_COMMAND,
    LISTING_JSON,
};

/* Lists end with NULL. A flag that was not given is NULL or false. */
struct options {
    char **arguments;
    char *log_format;

    /* As they were typed, except that `options_check` gives `database` and the folders their defaults. */
    char *database, *layout, *type, *batch, *verb, *listing_format, *name, *search, *budget, *time_limit, *seed;
    char *priority, *like_agent, *out, *target, *listen, *lease, *compilers, *compile_timeout, *trial_timeout;
    char *base, *max_workspace, *cache_size, *certificate, *key, *access_out, *cache, *probe_tolerance;
    char *http, *engine, *miopen_driver, *output, *prefer, *compress, *miopen_version, *system_db, *noise,
        *report_format, *authority, *token_file;
    char **hosts, **plugins, **solvers, **targets, **devices, **formats, **from, **networks, **coordinators;
    gboolean json, skip_bad, all_targets, watch, force, deterministic, insecure, quiet, verbose, help;
    gboolean own_solvers, user, install_user, with_code, allow_regressions, dry_run, read_only;

    /* What `options_check` makes of them. */
    struct input_options input;
    enum listing listing;
    cJSON *settings; /* of a campaign, as struct submission has them */
    bool prefer_last, out_given, markdown;
    double noise_share; /* below 0 for each target's own */
    double lease_s;
    int64_t cache_bytes;
};

extern const struct flag options_flags[];

bool options_check(struct options *options, struct shoal_error *error);
void options_clear(struct options *options);

#endif
