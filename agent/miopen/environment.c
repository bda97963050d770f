#include "agent/miopen/environment.h"

#include "core/array.h"
#include "core/device_name.h"

#include <math.h>

static const char *const spoilers[] = {
    "MIOPEN_FIND_",         "MIOPEN_DEBUG_",        "MIOPEN_TUNING_",
    "MIOPEN_DEVICE_",       "MIOPEN_DISABLE_CACHE", "MIOPEN_ENABLE_LOGGING",
    "MIOPEN_SEARCH_CUTOFF", "MIOPEN_TF32_OVERRIDE", "MIOPEN_CHECK_NUMERICS",
};

static const char *const switches[ALGORITHMS] = {
    [ALGORITHM_GEMM] = "MIOPEN_DEBUG_CONV_GEMM",
    [ALGORITHM_DIRECT] = "MIOPEN_DEBUG_CONV_DIRECT",
    [ALGORITHM_FFT] = "MIOPEN_DEBUG_CONV_FFT",
    [ALGORITHM_WINOGRAD] = "MIOPEN_DEBUG_CONV_WINOGRAD",
    [ALGORITHM_IMPLICIT_GEMM] = "MIOPEN_DEBUG_CONV_IMPLICIT_GEMM",
};

static bool spoils(const char *variable)
{
    for (int i = 0; i < COUNT(spoilers); i++)
        if (g_str_has_prefix(variable, spoilers[i]))
            return true;
    return false;
}

static void set(char ***environment, const char *name, const char *value)
{
    *environment = g_environ_setenv(*environment, name, value, TRUE);
}

static void set_number(char ***environment, const char *name, double value)
{
    g_autofree char *text = g_strdup_printf("%.0f", value);
    set(environment, name, text);
}

/* hip:N counts the devices that are visible already. HIP takes the second list where the first is not given. */
static char *visible_device(const char *device, struct shoal_error *error)
{
    static const char *const lists[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"};
    enum shoal_device_kind kind = SHOAL_HIP;
    int index = 0;
    if (!device_name_read(device, &kind, &index, error))
        return NULL;
    for (int i = 0; i < COUNT(lists); i++) {
        const char *list = g_getenv(lists[i]);
        if (!list || !*list)
            continue;
        g_auto(GStrv) items = g_strsplit(list, ",", -1);
        if ((guint)index < g_strv_length(items) && *g_strstrip(items[index]))
            return g_strdup(items[index]);
        shoal_error_set(error, "%s=%s leaves no such device", lists[i], list);
        return NULL;
    }
    return g_strdup_printf("%d", index);
}

char **environment_of_device(const struct miopen_options *options, struct shoal_error *error)
{
    g_autofree char *device = visible_device(options->device, error);
    if (!device)
        return NULL;
    g_auto(GStrv) inherited = g_get_environ();
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = inherited; *variable; variable++)
        if (!spoils(*variable))
            g_strv_builder_add(kept, *variable);
    char **environment = g_strv_builder_end(kept);
    set(&environment, "HIP_VISIBLE_DEVICES", device);
    set(&environment, "MIOPEN_FIND_MODE", "1");
    set(&environment, "MIOPEN_LOG_LEVEL", "5");
    if (options->compilers > 0)
        set_number(&environment, "MIOPEN_COMPILE_PARALLEL_LEVEL", options->compilers);
    return environment;
}

char **environment_of_run(const struct driver *driver, const struct errand *errand, const char *folder)
{
    char **environment = g_strdupv(driver->environment);
    set(&environment, "MIOPEN_USER_DB_PATH", folder);
    set(&environment, "MIOPEN_CUSTOM_CACHE_DIR", folder);
    set(&environment, "TMPDIR", folder);
    set(&environment, "MIOPEN_FIND_ENFORCE", errand->searches ? "4" : "1");
    if (errand->solvers)
        set(&environment, "MIOPEN_DEBUG_FIND_ONLY_SOLVER", errand->solvers);
    if (errand->budget > 0)
        set_number(&environment, "MIOPEN_DEBUG_TUNING_ITERATIONS_MAX", errand->budget);
    if (errand->time_limit_s > 0)
        set_number(&environment, "MIOPEN_TUNING_TIME_MS_MAX", MAX(1, round(errand->time_limit_s * 1000)));
    for (int algorithm = 0; algorithm < ALGORITHMS; algorithm++)
        if (errand->without & (1U << algorithm))
            set(&environment, switches[algorithm], "0");
    return environment;
}
