#include "coordinator/cli/engine_options.h"

#include "core/target.h"

static bool check_names(const struct options *options, struct shoal_error *error)
{
    for (char **solver = options->solvers; solver && *solver; solver++)
        if (!**solver || strchr(*solver, ';'))
            return shoal_fail(error, "--solver takes one solver's name, not \"%s\"; it may be repeated", *solver);
    struct shoal_target target;
    for (char **name = options->targets; name && *name; name++)
        if (target_read(*name, &target, error) && target.kind != SHOAL_HIP)
            return shoal_fail(error, "--engine miopen needs an AMD GPU's target, such as gfx90a68, and not %s", *name);
    for (char **device = options->devices; device && *device; device++)
        if (g_str_has_prefix(*device, "cuda:"))
            return shoal_fail(error, "--engine miopen cannot use %s: MIOpen's devices are hip:N", *device);
    return true;
}

bool engine_options_check(struct options *options, struct shoal_error *error)
{
    const struct {
        bool given;
        const char *flag, *reason;
    } refusals[] = {
        {options->seed != NULL, "--seed", "MIOpen draws its own order of configs"},
        {options->base != NULL, "--base", "MIOpen's search cannot be given configs to try first"},
        {options->compile_timeout != NULL, "--compile-timeout", "the driver compiles under --trial-timeout"},
        {options->deterministic, "--deterministic", "the driver does not say which solvers are so"},
        {json_get(options->settings, "cache_mode") != NULL, "--cache cold", "the driver times with a warm cache only"},
        {options->formats && g_strv_contains((const char *const *)options->formats, "trials"), "--format trials",
         "MIOpen tells the times of only a few configs"},
    };
    if (!json_get(options->settings, "engine"))
        return !options->miopen_driver || shoal_fail(error, "--miopen-driver needs --engine miopen");
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (refusals[i].given)
            return shoal_fail(error, "--engine miopen cannot honour %s: %s", refusals[i].flag, refusals[i].reason);
    /* MIOpen has one search, which tries every config unless a limit ends it. */
    if (!g_str_equal(json_text(options->settings, "search"), "none"))
        cJSON_ReplaceItemInObjectCaseSensitive(options->settings, "search", cJSON_CreateString("exhaustive"));
    return check_names(options, error);
}
