/* shoal-agent try */
#include "agent/cli/commands.h"
#include "agent/try/output.h"
#include "core/device_name.h"
#include "core/target.h"

static bool read_settings(const struct options *options, struct retrial_options *settings, struct shoal_error *error)
{
    struct shoal_target target;
    int cache_mode = 0;
    *settings = (struct retrial_options){.config = options->config ? options->config : "",
                                         .target = options->target,
                                         .device = options->device,
                                         .plugins = options->plugins,
                                         .seed = -1,
                                         .compile_timeout_s = POOL_DEFAULT_TIMEOUT_S};
    if (!options->solver)
        return shoal_fail(error, "--solver S is required");
    if (!flag_choice("--cache", options->cache, (const char *const[]){"warm", "cold", NULL}, &cache_mode, error))
        return false;
    settings->cold = cache_mode > 0;
    return (!options->target || target_read(options->target, &target, error)) &&
           device_names_check((char *[]){options->device, NULL}, error) &&
           flag_integer("--seed", options->seed, 0, G_MAXINT64, &settings->seed, error) &&
           flag_seconds("--compile-timeout", options->compile_timeout, &settings->compile_timeout_s, error) &&
           flag_seconds("--trial-timeout", options->trial_timeout, &settings->trial_timeout_s, error);
}

static bool run(const struct options *options, const struct retrial_options *settings, struct shoal_error *error)
{
    struct retrial retrial;
    struct registry *registry = registry_new((const char *const *)options->plugins, error);
    bool ran = registry && subject_find(registry, options->arguments[0], options->solver, &retrial.subject, error) &&
               retrial_run(&retrial, settings, error);
    if (ran)
        output_retrial(&retrial, options->json);
    registry_free(registry);
    return ran && (retrial.measurement.outcome == OUTCOME_OK ||
                   shoal_fail(error, "the trial ended in %s", outcome_name(retrial.measurement.outcome)));
}

enum exit_status command_try(const struct options *options, struct shoal_error *error)
{
    struct retrial_options settings;
    if (!read_settings(options, &settings, error))
        return EXIT_USAGE;
    return run(options, &settings, error) ? EXIT_DONE : EXIT_FAILED;
}
