/* shoal-agent's command line. */
#include "agent/agent.h"
#include "agent/compile/compile_child.h"
#include "agent/compile/pool.h"
#include "agent/measure/measure_child.h"
#include "agent/miopen/keeper.h"
#include "agent/replay/command.h"
#include "agent/try/command.h"
#include "core/device_name.h"
#include "core/error.h"
#include "core/flags.h"
#include "core/log.h"
#include "core/message.h"

#include <math.h>
#include <signal.h>

/* The flags as they were typed. */
struct flags {
    char **coordinators, **devices, **targets, **plugins;
    char *authority, *token_file, *cache_size, *miopen_driver, *engine, *log_format;
    char *name, *compilers, *compile_timeout, *trial_timeout, *probe_tolerance, *ready_descriptor, *child;
    gboolean build_only, exit_when_idle, quiet, verbose, help, version;
};

static const char description[] = "Or, with no coordinator, to run one trial again, or a search on recorded times:\n"
                                  "  shoal-agent try KEY --solver S          see shoal-agent try --help\n"
                                  "  shoal-agent replay FILE [--budget N]    see shoal-agent replay --help\n\n"
                                  "Example:\n  shoal-agent --coordinator " DEFAULT_COORDINATOR_URL " --device cuda:0\n";

static void clear_flags(struct flags *flags)
{
    char **lists[] = {flags->coordinators, flags->devices, flags->targets, flags->plugins};
    char *texts[] = {
        flags->name,          flags->compilers, flags->compile_timeout, flags->trial_timeout, flags->ready_descriptor,
        flags->child,         flags->authority, flags->token_file,      flags->cache_size,    flags->probe_tolerance,
        flags->miopen_driver, flags->engine,    flags->log_format};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}

static GOptionContext *new_context(struct flags *flags)
{
    const GOptionArg list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionArg none = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"coordinator", 0, 0, list, &flags->coordinators, "Where to ask for jobs; may be repeated", "URL"},
        {"ca", 0, 0, text, &flags->authority, "The certificate to trust, for tls+tcp:// URLs", "FILE"},
        {"token-file", 0, 0, text, &flags->token_file, "Holds the token that lets the agent in", "FILE"},
        {"build-only", 0, 0, none, &flags->build_only, "Use no device, and compile ahead for other agents", NULL},
        {"target", 0, 0, list, &flags->targets, "Build for it; may be repeated [all that there is a compiler for]",
         "T"},
        {"device", 0, 0, list, &flags->devices, "cpu, hip:N or cuda:N; may be repeated [every GPU, else cpu]", "D"},
        {"name", 0, 0, text, &flags->name, "What the agent is called [the host's name]", "N"},
        {"plugin", 0, 0, list, &flags->plugins, "Load solvers and operators; may be repeated", "FILE"},
        {"miopen-driver", 0, 0, text, &flags->miopen_driver, "Offer MIOpen's solvers too, through this MIOpenDriver",
         "PATH"},
        {"engine", 0, 0, text, &flags->engine, "miopen, to offer none of Shoal's own solvers", "E"},
        {"exit-when-idle", 0, 0, none, &flags->exit_when_idle, "Exit once no job is queued or running for it", NULL},
        {"compilers", 0, 0, text, &flags->compilers, "How many compile at once [one for each core]", "N"},
        {"cache-size", 0, 0, text, &flags->cache_size, "The most code that this host keeps [1G]", "SIZE"},
        {"compile-timeout", 0, 0, text, &flags->compile_timeout, "Deadline for one compilation [2m]", "T"},
        {"trial-timeout", 0, 0, text, &flags->trial_timeout, "Deadline for one trial [15s, more for large problems]",
         "T"},
        {"probe-tolerance", 0, 0, text, &flags->probe_tolerance,
         "How much slower, in percent, the probe may run before a job is measured again, or off [10 on a GPU, 50 on a "
         "CPU]",
         "P"},
        {"ready-fd", 0, 0, text, &flags->ready_descriptor, "Write a line there once the devices are announced", "FD"},
        {"log-format", 0, 0, text, &flags->log_format, "text, or json for an object on each line [text]", "F"},
        {"quiet", 'q', 0, none, &flags->quiet, "Log only warnings and errors", NULL},
        {"verbose", 'v', 0, none, &flags->verbose, "Log every trial", NULL},
        {"version", 0, 0, none, &flags->version, "Print the version", NULL},
        {"help", 'h', 0, none, &flags->help, "Print this help", NULL},
        {"child", 0, G_OPTION_FLAG_HIDDEN, text, &flags->child, NULL, NULL},
        {0},
    };
    GOptionContext *context = g_option_context_new("--coordinator URL");
    g_option_context_set_summary(context, "Compiles, verifies and times configs for a Shoal coordinator.");
    g_option_context_set_description(context, description);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

static bool read_probe_tolerance(const char *flag, double *tolerance, struct shoal_error *error)
{
    const char *name = flag ? "--probe-tolerance" : "SHOAL_PROBE_TOLERANCE";
    const char *text = flag ? flag : g_getenv(name);
    *tolerance = g_strcmp0(text, "off") == 0 ? 0 : -1;
    if (!text || *tolerance == 0 || (!flag && !*text))
        return true;
    char *end = NULL;
    *tolerance = g_ascii_strtod(text, &end) / 100;
    return (*tolerance > 0 && isfinite(*tolerance) && g_str_equal(end + (*end == '%'), "")) ||
           shoal_fail(error, "%s takes a percentage above 0, or off, not \"%s\"", name, text);
}

static bool read_options(const struct flags *flags, struct agent_options *options, struct shoal_error *error)
{
    int64_t compilers = g_get_num_processors();
    int64_t ready_descriptor = -1;
    int engine = 0;
    *options = (struct agent_options){.link = {flags->coordinators, flags->authority, flags->token_file},
                                      .build_only = flags->build_only,
                                      .targets = flags->targets,
                                      .cache_bytes = INT64_C(1) << 30,
                                      .devices = flags->devices,
                                      .plugins = flags->plugins,
                                      .name = flags->name ? flags->name : (char *)g_get_host_name(),
                                      .miopen_driver = flags->miopen_driver,
                                      .miopen_only = flags->engine != NULL,
                                      .compilers_chosen = flags->compilers != NULL,
                                      .compile_timeout_s = POOL_DEFAULT_TIMEOUT_S,
                                      .exit_when_idle = flags->exit_when_idle};
    if (!flags->coordinators && !flags->child)
        return shoal_fail(error, "--coordinator URL is required");
    if (flags->build_only ? flags->devices : flags->targets)
        return shoal_fail(error, "--build-only takes --target and no --device, and other agents the reverse");
    if (flags->build_only && flags->miopen_driver)
        return shoal_fail(error, "--build-only takes no --miopen-driver: MIOpen compiles where it measures");
    if (flags->engine && !flags->miopen_driver)
        return shoal_fail(error, "--engine needs --miopen-driver PATH");
    if (!device_names_check(flags->devices, error) ||
        !flag_choice("--engine", flags->engine, (const char *const[]){"miopen", NULL}, &engine, error) ||
        !flag_bytes("--cache-size", flags->cache_size, &options->cache_bytes, error) ||
        !read_probe_tolerance(flags->probe_tolerance, &options->probe_tolerance, error) ||
        !flag_name("--name", flags->name, error) ||
        !flag_integer("--compilers", flags->compilers, 1, 1024, &compilers, error) ||
        !flag_integer("--ready-fd", flags->ready_descriptor, 0, G_MAXINT, &ready_descriptor, error) ||
        !flag_seconds("--compile-timeout", flags->compile_timeout, &options->compile_timeout_s, error) ||
        !flag_seconds("--trial-timeout", flags->trial_timeout, &options->trial_timeout_s, error))
        return false;
    options->compilers = (int)compilers;
    options->ready_descriptor = (int)ready_descriptor;
    return true;
}

static bool run(const struct flags *flags, const struct agent_options *options, struct shoal_error *error)
{
    if (g_strcmp0(flags->child, "compile") == 0)
        return compile_child_run(error);
    if (g_strcmp0(flags->child, "keeper") == 0)
        return keeper_child_run(error);
    struct registry *registry = registry_new((const char *const *)options->plugins, error);
    bool ran = registry && (flags->child ? measure_child_run(registry, error) : agent_run(options, registry, error));
    registry_free(registry);
    return ran;
}

static enum exit_status agent_command(int argc, char **argv, struct shoal_error *error)
{
    __attribute__((cleanup(clear_flags))) struct flags flags = {0};
    g_autoptr(GOptionContext) context = new_context(&flags);
    g_autoptr(GError) cause = NULL;
    struct agent_options options;
    bool usable = (g_option_context_parse(context, &argc, &argv, &cause) || shoal_fail(error, "%s", cause->message)) &&
                  flags_set_log_format(flags.log_format, error) &&
                  (argc == 1 || shoal_fail(error, "unexpected argument \"%s\"", argv[1]));
    if (usable && (flags.help || flags.version)) {
        g_autofree char *help = g_option_context_get_help(context, TRUE, NULL);
        const char *text = flags.help ? help : "shoal-agent " SHOAL_VERSION "\n";
        return fputs(text, stdout) >= 0 || fail_errno(error, "cannot print") ? EXIT_DONE : EXIT_FAILED;
    }
    if (!usable || !read_options(&flags, &options, error))
        return EXIT_USAGE;
    flags_set_log_level(flags.quiet, flags.verbose);
    return run(&flags, &options, error) ? EXIT_DONE : EXIT_FAILED;
}

static const struct command {
    const char *name; /* NULL for the agent itself, which comes last */
    enum exit_status (*run)(int argc, char **argv, struct shoal_error *error);
} commands[] = {{"replay", replay_command}, {"try", try_command}, {NULL, agent_command}};

int main(int argc, char **argv)
{
    json_start();
    flags_foresee_log_format(argv);
    signal(SIGPIPE, SIG_IGN);
    struct shoal_error error;
    const struct command *command = commands;
    while (command->name && g_strcmp0(command->name, argv[1]) != 0)
        command++;
    int skipped = command->name ? 1 : 0;
    enum exit_status status = command->run(argc - skipped, argv + skipped, &error);
    if (status == EXIT_USAGE)
        log_error("%s; see shoal-agent %s%s--help", error.text, skipped ? command->name : "", skipped ? " " : "");
    else if (status == EXIT_FAILED)
        log_error("%s", error.text);
    return (int)status;
}
