#include "agent/try/command.h"

#include "agent/try/output.h"
#include "core/device_name.h"
#include "core/error.h"
#include "core/target.h"

/* The flags as they were typed. */
struct flags {
    char **keys, **plugins;
    char *solver, *config, *target, *device, *cache, *seed, *compile_timeout, *trial_timeout, *log_format;
    gboolean json, quiet, verbose, help;
};

static const char summary[] =
    "Compiles, verifies and times one config on this host, as a job does. It needs no coordinator and no database,\n"
    "and fails if the trial does. shoal status C gives this command for each cause of failure.";

static const char description[] =
    "Example:\n  shoal-agent try 64-56-56-3x3-64-56-56-1-1x1-1x1-1x1-0-NCHW-FP32-F --solver cpu_gemm --device cpu\n";

static void clear_flags(struct flags *flags)
{
    char *texts[] = {flags->solver, flags->config,          flags->target,        flags->device,    flags->cache,
                     flags->seed,   flags->compile_timeout, flags->trial_timeout, flags->log_format};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(flags->keys);
    g_strfreev(flags->plugins);
}

static GOptionContext *new_context(struct flags *flags)
{
    const GOptionArg list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionArg none = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"solver", 0, 0, text, &flags->solver, "Whose config it is; required", "S"},
        {"config", 0, 0, text, &flags->config, "NAME=VALUE,...; other parameters are as in the default config", "C"},
        {"target", 0, 0, text, &flags->target, "Use the first device of it; with none, only compile [any]", "T"},
        {"device", 0, 0, text, &flags->device, "cpu, hip:N or cuda:N, whatever its target", "D"},
        {"cache", 0, 0, text, &flags->cache, "warm, or cold to empty the caches before each timed run [warm]", "M"},
        {"seed", 0, 0, text, &flags->seed, "The same seed gives the same inputs [new ones]", "N"},
        {"plugin", 0, 0, list, &flags->plugins, "Load solvers and operators; may be repeated", "FILE"},
        {"compile-timeout", 0, 0, text, &flags->compile_timeout, "Deadline for one compilation [2m]", "T"},
        {"trial-timeout", 0, 0, text, &flags->trial_timeout, "Deadline for the trial [15s, more for large problems]",
         "T"},
        {"json", 0, 0, none, &flags->json, "Print JSON", NULL},
        {"log-format", 0, 0, text, &flags->log_format, "text, or json for an object on each line [text]", "F"},
        {"quiet", 'q', 0, none, &flags->quiet, "Log only warnings and errors", NULL},
        {"verbose", 'v', 0, none, &flags->verbose, "Log every step", NULL},
        {"help", 'h', 0, none, &flags->help, "Print this help", NULL},
        {G_OPTION_REMAINING, 0, 0, list, &flags->keys, NULL, NULL},
        {0},
    };
    g_set_prgname("shoal-agent try");
    GOptionContext *context = g_option_context_new("KEY --solver S");
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, description);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

static bool read_options(const struct flags *flags, struct attempt_options *options, struct shoal_error *error)
{
    struct shoal_target target;
    int cache_mode = 0;
    *options = (struct attempt_options){.config = flags->config ? flags->config : "",
                                        .target = flags->target,
                                        .device = flags->device,
                                        .plugins = flags->plugins,
                                        .seed = -1,
                                        .compile_timeout_s = POOL_DEFAULT_TIMEOUT_S};
    if (!flags->keys || g_strv_length(flags->keys) != 1 || !flags->solver)
        return shoal_fail(error, "try takes one KEY, and --solver S");
    if (!flag_choice("--cache", flags->cache, (const char *const[]){"warm", "cold", NULL}, &cache_mode, error))
        return false;
    options->cold = cache_mode > 0;
    return (!flags->target || target_read(flags->target, &target, error)) &&
           device_names_check((char *[]){flags->device, NULL}, error) &&
           flag_integer("--seed", flags->seed, 0, G_MAXINT64, &options->seed, error) &&
           flag_seconds("--compile-timeout", flags->compile_timeout, &options->compile_timeout_s, error) &&
           flag_seconds("--trial-timeout", flags->trial_timeout, &options->trial_timeout_s, error);
}

static bool run(const struct flags *flags, const struct attempt_options *options, struct shoal_error *error)
{
    struct attempt attempt;
    struct registry *registry = registry_new((const char *const *)flags->plugins, error);
    bool ok = registry && subject_find(registry, flags->keys[0], flags->solver, &attempt.subject, error) &&
              attempt_run(&attempt, options, error) && output_attempt(&attempt, flags->json, error) &&
              (attempt.measurement.outcome == OUTCOME_OK ||
               shoal_fail(error, "the trial ended in %s", outcome_name(attempt.measurement.outcome)));
    registry_free(registry);
    return ok;
}

enum exit_status try_command(int argc, char **argv, struct shoal_error *error)
{
    __attribute__((cleanup(clear_flags))) struct flags flags = {0};
    g_autoptr(GOptionContext) context = new_context(&flags);
    g_autoptr(GError) cause = NULL;
    struct attempt_options options;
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
