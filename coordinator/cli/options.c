#include "coordinator/cli/options.h"

#include "coordinator/cli/engine_options.h"
#include "coordinator/cli/export.h"
#include "coordinator/dispatch/dispatcher.h"
#include "coordinator/input/driver_flags.h"
#include "coordinator/web/address.h"
#include "core/array.h"
#include "core/compress.h"
#include "core/conv.h"
#include "core/device_name.h"
#include "core/error.h"
#include "core/flags.h"
#include "core/message.h"
#include "core/sort.h"
#include "core/target.h"
#include "perfdb/file_name.h"

#define RANDOM_BUDGET 32
#define DEFAULT_OUT "shoal-out"
#define DEFAULT_ACCESS_OUT "shoal-access"

// clang-format off
const struct flag options_flags[] = {
    {OPTIONS_TUNE, "name", FLAG_TEXT(name), "C", "the campaign's name [made from the first file and the options]"},
    {OPTIONS_TUNE, "device", FLAG_LIST(devices), "D", "cpu, hip:N or cuda:N [every GPU, else cpu]"},
    {OPTIONS_SUBMIT, "name", FLAG_TEXT(name), "C", "the campaign's name; required"},
    {OPTIONS_SUBMIT, "target", FLAG_LIST(targets), "T", "such as gfx90a68, sm90_132 or cpu-avx2 [the connected agents']"},
    {OPTIONS_SUBMIT, "priority", FLAG_TEXT(priority), "N", "higher goes first [0]"},
    {OPTIONS_SUBMIT, "like-agent", FLAG_TEXT(like_agent), "NAME", "pin this agent's solver versions and compiler"},
    {OPTIONS_OUTPUT, "out", FLAG_TEXT(out), "DIR", "where the files go [" DEFAULT_OUT "]"},
    {OPTIONS_OUTPUT, "format", FLAG_LIST(formats), "F", 
     "shoal, find-db, perf-db, perf-db-sqlite, kernel-db, csv or trials [shoal, and for MIOpen's solvers its three files]"},
    {OPTIONS_OUTPUT, "with-code", FLAG_SWITCH(with_code), "the .shoal file carries the winners' code, so an application compiles nothing"},
    {OPTIONS_RELEASE, "from", FLAG_LIST(from), "SOURCE", "a source of the results; required. More may follow it with no flag"},
    {OPTIONS_RELEASE, "base", FLAG_TEXT(base), "RELEASE", "what it must not fall behind, and takes the untried problems from"},
    {OPTIONS_RELEASE, "allow-regressions", FLAG_SWITCH(allow_regressions), "list the regressions, and make it all the same"},
    {OPTIONS_RELEASE, "dry-run", FLAG_SWITCH(dry_run), "say what it would hold, and make nothing"},
    {OPTIONS_RELEASE | OPTIONS_COMPARISON, "noise", FLAG_TEXT(noise), "P", "the least change, in percent, that counts [3 on a GPU, 10 on a CPU]"},
    {OPTIONS_COMPARISON, "problems", FLAG_LIST(networks), "FILE", "also give the change in the time of this list's problems"},
    {OPTIONS_COMPARISON, "format", FLAG_TEXT(report_format), "F", "text, markdown or json [text]"},
    {OPTIONS_EXPORT, "compress", FLAG_TEXT(compress), "C", "bz2, gz, xz or zst [none]"},
    {OPTIONS_EXPORT, "user", FLAG_SWITCH(user), "name MIOpen's files as user files, and not as system files"},
    {OPTIONS_EXPORT, "install-user", FLAG_SWITCH(install_user), "merge the results into MIOpen's user folders, with backups"},
    {OPTIONS_EXPORT, "miopen-version", FLAG_TEXT(miopen_version), "VER",
     "as in user files' names, such as 3_5_1_e8713f2b2e [the application's with --install-user, else the results']"},
    {OPTIONS_EXPORT, "system-db", FLAG_TEXT(system_db), "DIR",
     "the application's system files, for --install-user [MIOPEN_SYSTEM_DB_PATH, else ROCm's]"},
    {OPTIONS_IMPORT, "name", FLAG_TEXT(name), "SOURCE", "the import's name; required"},
    {OPTIONS_MERGE, "output", FLAG_TEXT(output), "OUT", "or -o: the file to write, whose name tells its format; required"},
    {OPTIONS_REPORT, "output", FLAG_TEXT(output), "FILE", "or -o: the HTML file to write; required"},
    {OPTIONS_REPORT, "base", FLAG_TEXT(base), "SOURCE", "compare it with this one [a release's own base]"},
    {OPTIONS_PREFER, "prefer", FLAG_TEXT(prefer), "P", "which of two times wins: faster, or last for the later file's [faster]"},
    {OPTIONS_FILE_TARGET, "target", FLAG_TEXT(target), "T", "the files' target, such as gfx90a68 [the one in their names]"},
    {OPTIONS_OUTPUT | OPTIONS_OWN_SOLVERS, "own-solvers", FLAG_SWITCH(own_solvers), "put Shoal's own solvers into MIOpen's files too"},
    {OPTIONS_ONE_TARGET, "target", FLAG_TEXT(target), "T", "only this target"},
    {OPTIONS_LISTING, "format", FLAG_TEXT(listing_format), "F", "key, perf-key, command or json [key]"},
    {OPTIONS_CAMPAIGN, "engine", FLAG_TEXT(engine), "E", "shoal tunes libshoal's solvers, and miopen MIOpen's [shoal]"},
    {OPTIONS_CAMPAIGN, "search", FLAG_TEXT(search), "S", "smart, random, exhaustive, or none for the defaults alone [smart]"},
    {OPTIONS_CAMPAIGN, "budget", FLAG_TEXT(budget), "TRIALS",
     "for each job [smart stops by itself; " G_STRINGIFY(RANDOM_BUDGET) " for random; no limit for exhaustive]"},
    {OPTIONS_CAMPAIGN, "time-limit", FLAG_TEXT(time_limit), "T", "for each job's search, such as 30s or 5m [none]"},
    {OPTIONS_CAMPAIGN, "solver", FLAG_LIST(solvers), "S", "only this solver [all]"},
    {OPTIONS_CAMPAIGN, "seed", FLAG_TEXT(seed), "N", "decides the search's random choices [0]"},
    {OPTIONS_CAMPAIGN, "cache", FLAG_TEXT(cache), "MODE",
     "warm, or cold to time each run with the device's cache emptied [warm]"},
    {OPTIONS_CAMPAIGN, "max-workspace", FLAG_TEXT(max_workspace), "SIZE", "only configs that need no more, such as 0 or 64M [no limit]"},
    {OPTIONS_CAMPAIGN, "deterministic", FLAG_SWITCH(deterministic), "only configs that give the same bits on every run"},
    {OPTIONS_CAMPAIGN, "force", FLAG_SWITCH(force), "measure afresh, and reuse no other campaign's work"},
    {OPTIONS_CAMPAIGN, "base", FLAG_TEXT(base), "SOURCE", "try its winners first; with --search none, only time them again"},
    {OPTIONS_INPUT, "layout", FLAG_TEXT(layout), "L", "NCHW, NHWC or CHWN, for all three tensors of every line"},
    {OPTIONS_INPUT, "type", FLAG_TEXT(type), "T", "fp32, fp16, bf16, int8, fp8 or bf8, for every line"},
    {OPTIONS_INPUT, "batch", FLAG_TEXT(batch), "N", "the batch size of every line, or a range such as 1:256@8,64"},
    {OPTIONS_INPUT, "verb", FLAG_TEXT(verb), "V", "conv, convfp16 and so on, for lines that have none"},
    {OPTIONS_INPUT | OPTIONS_SKIP_BAD | OPTIONS_EXPORT, "skip-bad", FLAG_SWITCH(skip_bad), "name broken lines and files with nothing in them, and go on"},
    {OPTIONS_INPUT, "all-targets", FLAG_SWITCH(all_targets), "a find-db's problems are not only for the target in its name"},
    {OPTIONS_INPUT, "plugin", FLAG_LIST(plugins), "FILE", "load a plug-in's operators; tune loads its solvers too"},
    {OPTIONS_TUNE, "miopen-driver", FLAG_TEXT(miopen_driver), "PATH", "the MIOpenDriver for --engine miopen [the one in PATH or /opt/rocm/bin]"},
    {OPTIONS_TUNE, "compilers", FLAG_TEXT(compilers), "N", "how many compile at once [one for each core]"},
    {OPTIONS_TUNE, "compile-timeout", FLAG_TEXT(compile_timeout), "T", "deadline for one compilation [2m]"},
    {OPTIONS_TUNE, "trial-timeout", FLAG_TEXT(trial_timeout), "T", "deadline for one trial [15s, more for large problems]"},
    {OPTIONS_TUNE, "probe-tolerance", FLAG_TEXT(probe_tolerance), "P",
     "how much slower, in percent, the probe may run before a job is measured again, or off [10 on a GPU, 50 on a CPU]"},
    {OPTIONS_WATCH, "watch", FLAG_SWITCH(watch), "keep a live view until the end, or until Ctrl-C"},
    {OPTIONS_SERVE, "listen", FLAG_TEXT(listen), "URL", "where agents connect; port 0 takes a free one [" DEFAULT_COORDINATOR_URL "]"},
    {OPTIONS_SERVE, "lease", FLAG_TEXT(lease), "T", "how long a silent agent keeps its job [" G_STRINGIFY(DEFAULT_LEASE_S) "s]"},
    {OPTIONS_SERVE, "plugin", FLAG_LIST(plugins), "FILE", "load a plug-in's operators, which only their ranges need"},
    {OPTIONS_SERVE | OPTIONS_TUNE, "http", FLAG_TEXT(http), "HOST:PORT", "serve the dashboard, the API and the metrics, such as at 127.0.0.1:7462"},
    {OPTIONS_SERVE | OPTIONS_TUNE, "cert", FLAG_TEXT(certificate), "FILE", "the certificate, to listen beyond loopback with TLS"},
    {OPTIONS_SERVE | OPTIONS_TUNE, "key", FLAG_TEXT(key), "FILE", "its private key"},
    {OPTIONS_SERVE | OPTIONS_TUNE, "insecure", FLAG_SWITCH(insecure), "ask for no token, and listen beyond loopback without TLS"},
    {OPTIONS_SERVE | OPTIONS_TUNE, "cache-size", FLAG_TEXT(cache_size), "SIZE",
     "the most code that the database keeps [" G_STRINGIFY(DEFAULT_FLEET_CACHE_GIB) "G]; tune's agent keeps to it too"},
    {OPTIONS_CERTIFICATE, "host", FLAG_LIST(hosts), "NAME", "a name or address that agents dial [this host's name, localhost]"},
    {OPTIONS_CERTIFICATE, "name", FLAG_TEXT(name), "NAME", "the token's name [agent]"},
    {OPTIONS_READ_ONLY, "read-only", FLAG_SWITCH(read_only), "a token for --http, which admits no agent"},
    {OPTIONS_TOKEN, "out", FLAG_TEXT(access_out), "DIR", "where the files go [" DEFAULT_ACCESS_OUT "]"},
    {OPTIONS_DOCTOR, "coordinator", FLAG_LIST(coordinators), "URL", "see whether it answers, and would let an agent in"},
    {OPTIONS_DOCTOR, "ca", FLAG_TEXT(authority), "FILE", "the certificate to trust, for tls+tcp:// URLs"},
    {OPTIONS_DOCTOR, "token-file", FLAG_TEXT(token_file), "FILE", "holds the token that lets an agent in"},
    {OPTIONS_DATABASE | OPTIONS_UNOPENED_DATABASE, "db", FLAG_TEXT(database), "URL", "a PostgreSQL database [SHOAL_DB, else a private one in SHOAL_HOME]"},
    {OPTIONS_JSON, "json", FLAG_SWITCH(json), "print JSON"},
    COMMON_FLAGS,
    {0},
};
// clang-format on

static bool check_batch(const char *text, int64_t *batch, struct span *batches, struct shoal_error *error)
{
    if (!text || !strchr(text, ':'))
        return flag_integer("--batch", text, 1, CONV_MAX_EXTENT, batch, error);
    if (!span_read(text, batches, error))
        return fail_within(error, "--batch %s", text);
    *batch = span_most(batches);
    return (*batch <= CONV_MAX_EXTENT && !strchr(text, ' ')) ||
           shoal_fail(error, "--batch takes one range, up to %d", CONV_MAX_EXTENT);
}

static bool check_input(struct options *options, struct shoal_error *error)
{
    static const char *const layouts[] = {"NCHW", "NHWC", "CHWN", "NCDHW", "NDHWC", NULL};
    static const char *const type_names[] = {"fp32", "fp16", "bf16", "int8", "fp8", "bf8", NULL};
    static const enum shoal_type types[] = {SHOAL_FP32, SHOAL_FP16, SHOAL_BF16, SHOAL_INT8, SHOAL_FP8, SHOAL_BF8};
    static const char *const listings[] = {"key", "perf-key", "command", "json", NULL};
    const char *verbs[COUNT(types) + 1] = {0};
    for (int i = 0; i < COUNT(types); i++)
        verbs[i] = driver_verb_of(types[i]);
    int layout = -1;
    int type = -1;
    int verb = -1;
    int listing = LISTING_KEY;
    int64_t batch = 0;
    struct span batches = {0};
    if (!flag_choice("--layout", options->layout, layouts, &layout, error) ||
        !flag_choice("--type", options->type, type_names, &type, error) ||
        !flag_choice("--verb", options->verb, verbs, &verb, error) ||
        !flag_choice("--format", options->listing_format, listings, &listing, error) ||
        !check_batch(options->batch, &batch, &batches, error))
        return false;
    options->listing = options->json ? LISTING_JSON : (enum listing)listing;
    options->input = (struct input_options){
        .overrides = {layout < 0 ? NULL : layouts[layout], type < 0 ? SHOAL_NO_TYPE : types[type], (int)batch, batches},
        .verb = verb < 0 ? SHOAL_NO_TYPE : types[verb],
        .skip_bad = options->skip_bad,
        .all_targets = options->all_targets,
    };
    return true;
}

static bool check_campaign(struct options *options, struct shoal_error *error)
{
    static const char *const searches[] = {"smart", "random", "exhaustive", "none", NULL};
    static const char *const cache_modes[] = {"warm", "cold", NULL};
    static const char *const engines[] = {"shoal", "miopen", NULL};
    int engine = 0;
    int search = 0;
    int cache_mode = 0;
    int64_t budget = 0;
    int64_t seed = 0;
    int64_t priority = 0;
    int64_t max_workspace = 0;
    double time_limit_s = 0;
    if (g_strcmp0(options->name, ".") == 0 || g_strcmp0(options->name, "..") == 0)
        return shoal_fail(error, "--name cannot be \"%s\", which no URL can hold", options->name);
    if (!flag_name("--name", options->name, error) || !flag_name("--base", options->base, error) ||
        !flag_choice("--engine", options->engine, engines, &engine, error) ||
        !flag_choice("--search", options->search, searches, &search, error) ||
        !flag_choice("--cache", options->cache, cache_modes, &cache_mode, error) ||
        !flag_integer("--budget", options->budget, 1, G_MAXINT, &budget, error) ||
        !flag_integer("--seed", options->seed, 0, G_MAXINT64, &seed, error) ||
        !flag_integer("--priority", options->priority, G_MININT, G_MAXINT, &priority, error) ||
        !flag_bytes("--max-workspace", options->max_workspace, &max_workspace, error) ||
        !flag_seconds("--time-limit", options->time_limit, &time_limit_s, error))
        return false;
    if (budget == 0 && g_str_equal(searches[search], "random"))
        budget = RANDOM_BUDGET;
    if (options->solvers)
        qsort(options->solvers, g_strv_length(options->solvers), sizeof(char *), compare_texts);
    g_autofree char *seed_text = g_strdup_printf("%" G_GINT64_FORMAT, seed);
    g_autofree char *workspace_text = g_strdup_printf("%" G_GINT64_FORMAT, max_workspace);

    options->settings = cJSON_CreateObject();
    json_add_text(options->settings, "search", searches[search]);
    json_add_text(options->settings, "seed", seed_text);
    cJSON_AddItemToObject(options->settings, "solvers", json_strings(options->solvers));
    if (budget > 0)
        cJSON_AddNumberToObject(options->settings, "budget", (double)budget);
    if (time_limit_s > 0)
        cJSON_AddNumberToObject(options->settings, "time_limit_s", time_limit_s);
    if (options->force)
        cJSON_AddTrueToObject(options->settings, "force");
    if (options->base)
        json_add_text(options->settings, "base", options->base);
    if (options->max_workspace)
        json_add_text(options->settings, "max_workspace", workspace_text);
    if (options->deterministic)
        cJSON_AddTrueToObject(options->settings, "deterministic");
    if (cache_mode > 0)
        json_add_text(options->settings, "cache_mode", cache_modes[cache_mode]);
    if (engine > 0)
        json_add_text(options->settings, "engine", engines[engine]);
    return engine_options_check(options, error);
}

static bool check_places(struct options *options, struct shoal_error *error)
{
    struct shoal_target target;
    for (char **name = options->targets; name && *name; name++)
        if (!target_read(*name, &target, error))
            return false;
    const char *from_environment = g_getenv("SHOAL_DB");
    if (!options->database && from_environment && *from_environment)
        options->database = g_strdup(from_environment);
    options->out_given = options->out != NULL;
    if (!options->out)
        options->out = g_strdup(DEFAULT_OUT);
    if (!options->access_out)
        options->access_out = g_strdup(DEFAULT_ACCESS_OUT);
    if (!*options->out || !*options->access_out)
        return shoal_fail(error, "--out is empty");
    if (options->database && !*options->database)
        return shoal_fail(error, "--db is empty");
    if (!options->certificate != !options->key)
        return shoal_fail(error, "--cert and --key go together");
    return (!options->target || file_target_check(options->target, error)) &&
           (!options->http || address_check(options->http, error)) && device_names_check(options->devices, error);
}

static bool check_files(struct options *options, struct shoal_error *error)
{
    static const char *const preferences[] = {"faster", "last", NULL};
    int preference = 0;
    int compression = 0;
    if (!flag_choice("--prefer", options->prefer, preferences, &preference, error) ||
        !flag_choice("--compress", options->compress, compress_endings, &compression, error))
        return false;
    options->prefer_last = preference > 0;
    if (options->with_code && options->formats && !g_strv_contains((const char *const *)options->formats, "shoal"))
        return shoal_fail(error, "--with-code needs --format shoal");
    if (options->system_db && !options->install_user)
        return shoal_fail(error, "--system-db needs --install-user");
    if (options->miopen_version && !options->install_user && !options->user)
        return shoal_fail(error, "--miopen-version needs --user or --install-user");
    return (!options->miopen_version || file_version_check(options->miopen_version, error)) &&
           export_check_formats(options->formats, error);
}

static bool check_comparison(struct options *options, struct shoal_error *error)
{
    static const char *const formats[] = {"text", "markdown", "json", NULL};
    int format = 0;
    char *end = NULL;
    options->noise_share = options->noise ? g_ascii_strtod(options->noise, &end) / 100 : -1;
    if (options->noise && (end == options->noise || (*end && !g_str_equal(end, "%")) ||
                           !(options->noise_share >= 0 && options->noise_share <= 10)))
        return shoal_fail(error, "--noise takes a percentage from 0 to 1000, not \"%s\"", options->noise);
    if (!flag_choice("--format", options->report_format, formats, &format, error))
        return false;
    options->markdown = format == 1 && !options->json;
    options->json = options->json || format == 2;
    return true;
}

bool options_check(struct options *options, struct shoal_error *error)
{
    /* The agent reads these again. Checking them here refuses a mistake before anything has started. */
    int64_t compilers = 0;
    double timeout_s = 0;
    options->lease_s = DEFAULT_LEASE_S;
    options->cache_bytes = (int64_t)DEFAULT_FLEET_CACHE_GIB << 30;
    return check_input(options, error) && check_campaign(options, error) && check_places(options, error) &&
           check_files(options, error) && check_comparison(options, error) &&
           flag_integer("--compilers", options->compilers, 1, 1024, &compilers, error) &&
           flag_seconds("--compile-timeout", options->compile_timeout, &timeout_s, error) &&
           flag_seconds("--trial-timeout", options->trial_timeout, &timeout_s, error) &&
           flag_bytes("--cache-size", options->cache_size, &options->cache_bytes, error) &&
           flag_seconds("--lease", options->lease, &options->lease_s, error) &&
           (options->lease_s >= 2 || shoal_fail(error, "--lease must be at least 2s: agents renew once a second"));
}

void options_clear(struct options *options)
{
    flag_table_clear(options_flags, options);
    g_strfreev(options->arguments);
    cJSON_Delete(options->settings);
}
