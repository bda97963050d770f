/* shoal's command line. */
#include "coordinator/cli/commands.h"
#include "coordinator/cli/key_argument.h"
#include "coordinator/cli/version.h"
#include "coordinator/input/descriptions.h"
#include "coordinator/store/migrate.h"
#include "coordinator/store/private_server.h"
#include "core/array.h"
#include "core/error.h"
#include "core/flags.h"
#include "core/log.h"
#include "core/stop.h"
#include "perfdb/file_set.h"

#include <signal.h>

enum {
    MANY = G_MAXINT,
    STOP_DEADLINE_MS = 1800,
    REPORT = OPTIONS_DATABASE | OPTIONS_JSON,
    START = OPTIONS_INPUT | OPTIONS_CAMPAIGN | REPORT,
    FILES = OPTIONS_SKIP_BAD | OPTIONS_JSON,
    REWRITE = FILES | OPTIONS_FILE_TARGET | OPTIONS_OWN_SOLVERS,
};

#define EXAMPLE_KEY "64-56-56-3x3-64-56-56-1-1x1-1x1-1x1-0-NCHW-FP32-F"

/* A command with OPTIONS_INPUT gets its arguments read as problem lists, and one with OPTIONS_IMPORT as databases. One
 * with OPTIONS_DATABASE gets the store. */
// clang-format off
static const struct command_row {
    struct usage usage;
    int least_arguments, most_arguments;
    command_action *action;
} commands[] = {
    {{"tune", "FILE...", "Tune problem lists on this host and write the perf-db. The same command resumes it",
      "train.log --type fp16 --layout NHWC --budget 64",
      START | OPTIONS_TUNE | OPTIONS_OUTPUT}, 1, MANY, command_tune},
    {{"problems", "FILE...", "List the distinct problems of commands, logs or keys; - is standard input",
      "train.log --format command", OPTIONS_INPUT | OPTIONS_LISTING | OPTIONS_JSON}, 1, MANY, command_problems},
    {{"submit", "FILE... --name C", "Queue a campaign for agents to tune",
      "train.log --name resnet --target sm90_132", START | OPTIONS_SUBMIT}, 1, MANY, command_submit},
    {{"serve", "", "Run a coordinator for agents, and print its URL",
      "--listen tcp://127.0.0.1:7461 --http 127.0.0.1:7462", OPTIONS_SERVE | REPORT}, 0, 0, command_serve},
    {{"status", "[C]", "Show where a campaign stands, or all of them",
      "resnet --watch", OPTIONS_WATCH | REPORT}, 0, 1, command_status},
    {{"wait", "C", "Wait for a campaign's end; fails if a job failed", "resnet", REPORT}, 1, 1, command_wait},
    {{"pause", "C", "Stop giving out a campaign's jobs, and take back the running ones",
      "resnet", REPORT}, 1, 1, command_pause},
    {{"resume", "C", "Let a paused campaign go on", "resnet", REPORT}, 1, 1, command_resume},
    {{"cancel", "C", "End a campaign for good; its results so far stay", "resnet", REPORT}, 1, 1, command_cancel},
    {{"delete", "SOURCE", "Remove a campaign or an import, with the results that no other source holds",
      "resnet", REPORT}, 1, 1, command_delete},
    {{"retry", "C", "Queue a campaign's failed jobs again", "resnet", REPORT}, 1, 1, command_retry},
    {{"import", "FILE... --name SOURCE", "Store MIOpen's databases or .shoal files as a source",
      "gfx90a68.HIP.fdb.txt.bz2 gfx90a68.db.txt --name shipped",
      OPTIONS_IMPORT | OPTIONS_FILE_TARGET | OPTIONS_PREFER | OPTIONS_SKIP_BAD | REPORT}, 1, MANY, command_import},
    {{"sources", "", "List the campaigns, imports and releases", "--json", REPORT}, 0, 0, command_sources},
    {{"results", "SOURCE", "List each solver's best config for each problem",
      "resnet --json", OPTIONS_ONE_TARGET | REPORT}, 1, 1, command_results},
    {{"show", "SOURCE KEY", "Show one problem: its results, every trial, and why a solver has none",
      "resnet " EXAMPLE_KEY, REPORT}, 2, 2, command_show},
    {{"ranges", "SOURCE", "List the intervals of each range, with the config that serves them",
      "resnet", OPTIONS_ONE_TARGET | REPORT}, 1, 1, command_ranges},
    {{"agents drain", "NAME", "Take back an agent's jobs at once, and have it exit", "gpu17", REPORT}, 1, 1, command_drain},
    {{"agents", "", "List the connected devices", "--json", REPORT}, 0, 0, command_agents},
    {{"access init", "", "Make the coordinator's certificate and the agents' first token",
      "--host coordinator.example", OPTIONS_CERTIFICATE | OPTIONS_TOKEN | REPORT}, 0, 0, command_access_init},
    {{"access add", "NAME", "Make another token, for agents or for --http",
      "rack2", OPTIONS_TOKEN | OPTIONS_READ_ONLY | REPORT}, 1, 1, command_access_add},
    {{"access revoke", "NAME", "Shut out a token's agents at once", "rack2", REPORT}, 1, 1, command_access_revoke},
    {{"access list", "", "List the tokens", "--json", REPORT}, 0, 0, command_access_list},
    {{"access roles", "", "Make the PostgreSQL roles for operators, coordinators and readers",
      "--db postgresql://admin@db.example/shoal", REPORT}, 0, 0, command_access_roles},
    {{"release create", "NAME --from SOURCE...", "Freeze the best results; fails if they fall behind --base",
      "v2 --from nightly --base v1", OPTIONS_RELEASE | REPORT}, 1, MANY, command_release_create},
    {{"release list", "", "List the releases", "--json", REPORT}, 0, 0, command_release_list},
    {{"release diff", "A B", "Compare any two sources; fails if B has a regression",
      "v1 nightly --problems train.log --format markdown",
      OPTIONS_COMPARISON | OPTIONS_INPUT | REPORT}, 2, 2, command_release_diff},
    {{"export", "SOURCE", "Write a source's results, one file for each target and format",
      "resnet --out perf-db --format shoal --format csv",
      OPTIONS_OUTPUT | OPTIONS_EXPORT | OPTIONS_ONE_TARGET | REPORT}, 1, 1, command_export},
    {{"report", "SOURCE -o FILE", "Write the dashboard's pictures of a source into one HTML file",
      "v2 -o v2.html", OPTIONS_REPORT | REPORT}, 1, 1, command_report},
    {{"db convert", "IN OUT", "Write a file again, in the format that OUT's name tells",
      "gfx90a68.db.bz2 gfx90a68.db.txt", REWRITE}, 2, 2, command_convert},
    {{"db merge", "IN... -o OUT", "Merge files of one target: for each key and solver the faster entry wins",
      "node*/*.ufdb.txt -o gfx90a68.HIP.fdb.txt", REWRITE | OPTIONS_MERGE | OPTIONS_PREFER}, 1, MANY, command_merge},
    {{"db diff", "A B", "List what was added, removed, faster, slower or changed from A to B; fails if anything was",
      "old/gfx90a68.HIP.fdb.txt new/gfx90a68.HIP.fdb.txt", FILES}, 2, 2, command_diff},
    {{"db check", "FILE|DIR...", "Verify files or an export, and list what MIOpen would skip, misread or fail on; fails on any",
      "gfx90a68.HIP.fdb.txt", OPTIONS_JSON}, 1, MANY, command_check},
    {{"db lookup", "FILE KEY", "Print a file's entries for a key, a perf key or a driver command; fails if it has none",
      "gfx90a68.HIP.fdb.txt convfp16 -n 128 -c 64 -H 56 -W 56 -k 64 -p 1 -q 1 -F 1", FILES}, 2, 2, command_lookup},
    {{"backup", "FILE", "Write the whole database into one file, as it is", "shoal.backup",
      OPTIONS_UNOPENED_DATABASE | OPTIONS_JSON}, 1, 1, command_backup},
    {{"restore", "FILE", "Fill an empty database from a backup", "shoal.backup",
      OPTIONS_UNOPENED_DATABASE | OPTIONS_JSON}, 1, 1, command_restore},
    {{"doctor", "", "Check the database, coordinators, runtimes, compilers and devices, and say what to do",
      "--db postgresql://db.example/shoal", OPTIONS_DOCTOR | OPTIONS_UNOPENED_DATABASE | OPTIONS_JSON}, 0, 0, command_doctor},
};
// clang-format on

static void print_overview(FILE *to)
{
    fputs("Shoal finds the fastest correct kernel configuration for each convolution.\n\n"
          "Usage: shoal COMMAND [OPTIONS]\n\nCommands:\n",
          to);
    for (int i = 0; i < COUNT(commands); i++)
        fprintf(to, "  %-14s %s\n", commands[i].usage.name, commands[i].usage.summary);
    fputs("\nExample:\n  shoal tune train.log\n\nshoal COMMAND --help gives a command's options, and shoal "
          "--version the versions.\n",
          to);
}

static bool is_long_flag(const char *word)
{
    return flag_table_find(options_flags, word) != NULL;
}

static char **skip_flags(char **at)
{
    while (*at && **at == '-') {
        const struct flag *flag = flag_table_find(options_flags, *at);
        at += flag && flag->value && at[1] ? 2 : 1;
    }
    return at;
}

/* Takes the command's words out of `argv`. Flags may come before and between them. */
static const struct command_row *take_command(char **argv, const char **unknown)
{
    char **at = skip_flags(argv + 1);
    *unknown = *at;
    for (int i = 0; *at && i < COUNT(commands); i++) {
        g_auto(GStrv) words = g_strsplit(commands[i].usage.name, " ", 2);
        char **second = skip_flags(at + 1);
        if (!g_str_equal(words[0], *at) || (words[1] && g_strcmp0(words[1], *second) != 0))
            continue;
        if (words[1])
            memmove(second, second + 1, g_strv_length(second) * sizeof *second);
        memmove(at, at + 1, g_strv_length(at) * sizeof *at);
        return &commands[i];
    }
    return NULL;
}

static bool check_usage(const struct command_row *command, struct options *options, struct shoal_error *error)
{
    int count = options->arguments ? (int)g_strv_length(options->arguments) : 0;
    if (options->arguments && count > command->most_arguments)
        return shoal_fail(error, "unexpected argument \"%s\"", options->arguments[command->most_arguments]);
    if (count < command->least_arguments ||
        ((command->usage.groups & (OPTIONS_SUBMIT | OPTIONS_IMPORT)) && !options->name) ||
        ((command->usage.groups & (OPTIONS_MERGE | OPTIONS_REPORT)) && !options->output) ||
        ((command->usage.groups & OPTIONS_RELEASE) && !options->from))
        return shoal_fail(error, "usage: shoal %s %s", command->usage.name, command->usage.arguments);
    return (!(command->usage.groups & OPTIONS_RELEASE) || !options->arguments ||
            flag_name("the release's name", options->arguments[0], error)) &&
           options_check(options, error);
}

/* The input comes first, so that bad input starts and changes nothing. */
static bool run(const struct command_row *command, const struct options *options, struct shoal_error *error)
{
    g_autofree const struct shoal_description **descriptions = descriptions_load(options->plugins, error);
    char *const *lists = command->usage.groups & OPTIONS_COMPARISON ? options->networks : options->arguments;
    g_autoptr(GPtrArray) problems = NULL;
    if (!descriptions || ((command->usage.groups & OPTIONS_INPUT) && lists &&
                          !(problems = problem_list_read(lists, &options->input, descriptions, error))))
        return false;
    const struct file_set set = {options->arguments, options->target, false, options->prefer_last, options->skip_bad};
    g_autoptr(GPtrArray) files = NULL;
    if ((command->usage.groups & OPTIONS_IMPORT) && !(files = file_set_read(&set, error)))
        return false;
    struct invocation invocation = {options, descriptions, problems, files, NULL, -1};
    if (!(command->usage.groups & (OPTIONS_DATABASE | OPTIONS_UNOPENED_DATABASE)))
        return command->action(&invocation, error);

    /* A closed pipe must not end the command before it has left the private server. */
    signal(SIGPIPE, SIG_IGN);
    invocation.stop = stop_watch(STOP_DEADLINE_MS, error);
    if (invocation.stop < 0)
        return false;
    bool done = command->usage.groups & OPTIONS_UNOPENED_DATABASE ||
                ((invocation.store = store_open(options->database, command->usage.name, invocation.stop, error)) &&
                 migrate(invocation.store, error));
    if (!done && stop_asked(invocation.stop))
        shoal_error_set(error, "interrupted");
    done = done && command->action(&invocation, error);
    store_close(invocation.store);
    return done;
}

static enum exit_status conclude(bool done, struct shoal_error *error)
{
    bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (done && (written || fail_errno(error, "cannot write the output")))
        return EXIT_DONE;
    if (*error->text)
        log_error("%s", error->text);
    return EXIT_FAILED;
}

static enum exit_status without_command(char **argv, const char *unknown)
{
    struct shoal_error error;
    const char *const *words = (const char *const *)argv;
    if (g_strcmp0(argv[1], PRIVATE_SERVER_KEEPER) == 0)
        return conclude(private_server_keep(&error), &error);
    bool listed = !unknown || g_strv_contains((const char *const[]){"db", "access", "release", NULL}, unknown);
    if (g_strcmp0(unknown, "help") == 0 ||
        (listed && (g_strv_contains(words, "--help") || g_strv_contains(words, "-h")))) {
        print_overview(stdout);
    } else if (!unknown && g_strv_contains(words, "--version")) {
        version_print(g_strv_contains(words, "--json"));
    } else {
        if (unknown)
            log_error("unknown command \"%s%s\"; shoal --help lists them", unknown, listed ? " ..." : "");
        else
            print_overview(stderr);
        return EXIT_USAGE;
    }
    return conclude(true, &error);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    json_start();
    flags_foresee_log_format(argv);
    signal(SIGXFSZ, SIG_IGN); /* so that a write past ulimit -f fails like one to a full disk */
    const char *unknown = NULL;
    const struct command_row *command = take_command(argv, &unknown);
    if (!command)
        return (int)without_command(argv, unknown);

    __attribute__((cleanup(options_clear))) struct options options = {0};
    struct shoal_error error;
    g_auto(GStrv) words =
        command->action == command_lookup ? key_argument_join_command(argv, is_long_flag) : g_strdupv(argv);
    if (!flag_table_parse(options_flags, command->usage.groups, words, &options, &options.arguments, &error) ||
        !flags_set_log_format(options.log_format, &error) ||
        !(options.help || check_usage(command, &options, &error))) {
        log_error("%s; see shoal %s --help", error.text, command->usage.name);
        return EXIT_USAGE;
    }
    flags_set_log_level(options.quiet, options.verbose);
    if (options.help)
        flag_table_print_help(options_flags, "shoal", &command->usage);
    return (int)conclude(options.help || run(command, &options, &error), &error);
}
