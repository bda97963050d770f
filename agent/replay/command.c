#include "agent/replay/command.h"

#include "agent/replay/file.h"
#include "agent/replay/replay.h"
#include "core/error.h"

/* The flags as they were typed. */
struct flags {
    char **files, **plugins;
    char *search, *budget, *seed, *compilers, *log_format;
    gboolean quiet, verbose, help;
};

static const char summary[] =
    "Runs a search against recorded times. It takes the problems in file order, and sees a time only by spending a\n"
    "trial on it. FILE may be compressed, or - for standard input. It is a Kernel Tuner cache, or CSV with the\n"
    "columns key, time_ms and one for each parameter, as shoal export --format trials writes it.";

static const char description[] = "Prints a line of JSON for each problem: key, trials, compilations, and the fastest\n"
                                  "config that was tried, with its time_ms.\n\n"
                                  "Example:\n  shoal-agent replay trials.csv.gz --budget 24\n";

static void clear_flags(struct flags *flags)
{
    g_strfreev(flags->files);
    g_strfreev(flags->plugins);
    g_free(flags->search);
    g_free(flags->budget);
    g_free(flags->seed);
    g_free(flags->compilers);
    g_free(flags->log_format);
}

static GOptionContext *new_context(struct flags *flags)
{
    const GOptionArg list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"budget", 0, 0, text, &flags->budget, "Trials for each problem [smart decides; the others try all]", "N"},
        {"search", 0, 0, text, &flags->search, "smart, random or exhaustive [smart]", "S"},
        {"seed", 0, 0, text, &flags->seed, "The same seed gives the same trials [0]", "S"},
        {"compilers", 0, 0, text, &flags->compilers, "Search as for an agent that compiles so many at once [1]", "N"},
        {"plugin", 0, 0, list, &flags->plugins, "Load operators, to read their keys; may be repeated", "FILE"},
        {"log-format", 0, 0, text, &flags->log_format, "text, or json for an object on each line [text]", "F"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &flags->quiet, "Log only warnings and errors", NULL},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &flags->verbose, "Log every trial", NULL},
        {"help", 'h', 0, G_OPTION_ARG_NONE, &flags->help, "Print this help", NULL},
        {G_OPTION_REMAINING, 0, 0, list, &flags->files, NULL, NULL},
        {0},
    };
    g_set_prgname("shoal-agent replay");
    GOptionContext *context = g_option_context_new("FILE");
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, description);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

static bool read_options(const struct flags *flags, struct replay_options *options, struct shoal_error *error)
{
    static const char *const searches[] = {"smart", "random", "exhaustive", NULL};
    int search = 0;
    int64_t budget = 0;
    int64_t seed = 0;
    int64_t compilers = 1;
    if (!flags->files || g_strv_length(flags->files) != 1)
        return shoal_fail(error, "replay takes one FILE");
    if (flags->search && g_ascii_strcasecmp(flags->search, "none") == 0)
        return shoal_fail(error, "--search none tries only the default config, and a recorded space has none");
    if (!flag_choice("--search", flags->search, searches, &search, error) ||
        !flag_integer("--budget", flags->budget, 1, G_MAXINT, &budget, error) ||
        !flag_integer("--seed", flags->seed, 0, G_MAXINT64, &seed, error) ||
        !flag_integer("--compilers", flags->compilers, 1, 1024, &compilers, error))
        return false;
    *options = (struct replay_options){searches[search], (size_t)budget, (uint64_t)seed, (int)compilers};
    return true;
}

static bool run(const struct flags *flags, const struct replay_options *options, struct shoal_error *error)
{
    struct registry *registry = registry_new((const char *const *)flags->plugins, error);
    struct recording *recording = registry ? file_read_recording(flags->files[0], error) : NULL;
    bool ran = recording && replay_run(recording, options, registry, error);
    recording_free(recording);
    registry_free(registry);
    return ran;
}

enum exit_status replay_command(int argc, char **argv, struct shoal_error *error)
{
    __attribute__((cleanup(clear_flags))) struct flags flags = {0};
    g_autoptr(GOptionContext) context = new_context(&flags);
    g_autoptr(GError) cause = NULL;
    struct replay_options options;
    bool parsed = g_option_context_parse(context, &argc, &argv, &cause) || shoal_fail(error, "%s", cause->message);
    if (parsed && flags.help) {
        g_autofree char *help = g_option_context_get_help(context, TRUE, NULL);
        return fputs(help, stdout) >= 0 || fail_errno(error, "cannot print the help") ? EXIT_DONE : EXIT_FAILED;
    }
    if (!parsed || !flags_set_log_format(flags.log_format, error) || !read_options(&flags, &options, error))
        return EXIT_USAGE;
    flags_set_log_level(flags.quiet, flags.verbose);
    return run(&flags, &options, error) ? EXIT_DONE : EXIT_FAILED;
}
