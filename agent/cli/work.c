/* shoal-agent --coordinator URL, and its children */
#include "agent/agent.h"
#include "agent/cli/commands.h"
#include "agent/compile/compile_child.h"
#include "agent/compile/pool.h"
#include "agent/measure/measure_child.h"
#include "agent/miopen/keeper.h"
#include "core/device_name.h"

#include <math.h>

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

static bool read_settings(const struct options *options, struct agent_options *settings, struct shoal_error *error)
{
    int64_t compilers = g_get_num_processors();
    int64_t ready_descriptor = -1;
    int engine = 0;
    *settings = (struct agent_options){.link = {options->coordinators, options->authority, options->token_file},
                                       .build_only = options->build_only,
                                       .targets = options->targets,
                                       .cache_bytes = INT64_C(1) << 30,
                                       .devices = options->devices,
                                       .plugins = options->plugins,
                                       .name = options->name ? options->name : (char *)g_get_host_name(),
                                       .miopen_driver = options->miopen_driver,
                                       .miopen_only = options->engine != NULL,
                                       .compilers_chosen = options->compilers != NULL,
                                       .compile_timeout_s = POOL_DEFAULT_TIMEOUT_S,
                                       .exit_when_idle = options->exit_when_idle};
    if (!options->coordinators && !options->child)
        return shoal_fail(error, "--coordinator URL is required");
    if (options->build_only ? options->devices : options->targets)
        return shoal_fail(error, "--build-only takes --target and no --device, and other agents the reverse");
    if (options->build_only && options->miopen_driver)
        return shoal_fail(error, "--build-only takes no --miopen-driver: MIOpen compiles where it measures");
    if (options->engine && !options->miopen_driver)
        return shoal_fail(error, "--engine needs --miopen-driver PATH");
    if (!device_names_check(options->devices, error) ||
        !flag_choice("--engine", options->engine, (const char *const[]){"miopen", NULL}, &engine, error) ||
        !flag_bytes("--cache-size", options->cache_size, &settings->cache_bytes, error) ||
        !read_probe_tolerance(options->probe_tolerance, &settings->probe_tolerance, error) ||
        !flag_name("--name", options->name, error) ||
        !flag_integer("--compilers", options->compilers, 1, 1024, &compilers, error) ||
        !flag_integer("--ready-fd", options->ready_descriptor, 0, G_MAXINT, &ready_descriptor, error) ||
        !flag_seconds("--compile-timeout", options->compile_timeout, &settings->compile_timeout_s, error) ||
        !flag_seconds("--trial-timeout", options->trial_timeout, &settings->trial_timeout_s, error))
        return false;
    settings->compilers = (int)compilers;
    settings->ready_descriptor = (int)ready_descriptor;
    return true;
}

static bool run(const struct options *options, const struct agent_options *settings, struct shoal_error *error)
{
    if (g_strcmp0(options->child, "compile") == 0)
        return compile_child_run(error);
    if (g_strcmp0(options->child, "keeper") == 0)
        return keeper_child_run(error);
    struct registry *registry = registry_new((const char *const *)settings->plugins, error);
    bool ran = registry && (options->child ? measure_child_run(registry, error) : agent_run(settings, registry, error));
    registry_free(registry);
    return ran;
}

enum exit_status command_work(const struct options *options, struct shoal_error *error)
{
    struct agent_options settings;
    if (!read_settings(options, &settings, error))
        return EXIT_USAGE;
    return run(options, &settings, error) ? EXIT_DONE : EXIT_FAILED;
}
