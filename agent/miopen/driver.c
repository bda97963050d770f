#include "agent/miopen/driver.h"

#include "agent/miopen/environment.h"
#include "agent/miopen/run.h"
#include "core/error.h"
#include "core/log.h"
#include "core/stop.h"
#include "core/target.h"

static const char small_problem[] =
    "conv -n 1 -c 8 -H 8 -W 8 -k 8 -y 1 -x 1 -p 0 -q 0 -u 1 -v 1 -l 1 -j 1 -m conv -g 1 -F 1";
static const double usual_patience_s = 60;
static const double least_patience_s = 10; /* the first run loads MIOpen from a cold disk */

static bool take_names(struct driver *driver, const struct run *run, struct shoal_error *error)
{
    struct shoal_error trouble;
    if (run->named.opencl)
        return shoal_fail(error, "it is of MIOpen's OpenCL back end, and only HIP's can be tuned");
    if (run_verdict(run, &trouble) != OUTCOME_OK)
        log_warning("%s on a small problem: %s", driver->path, trouble.text);
    driver->version = g_strdup(run->named.version);
    return target_read(run->named.target, &driver->target, error);
}

/* A Find may leave no file, and then a search of one config for each solver leaves the params. */
static bool identify(struct driver *driver, struct shoal_error *error)
{
    g_auto(GStrv) command = g_strsplit(small_problem, " ", -1);
    double patience_s = driver->patience_s > 0 ? MAX(driver->patience_s, least_patience_s) : usual_patience_s;
    struct errand errand = {.command = command, .deadlines = {5 * patience_s, patience_s}};
    g_autoptr(run_t) run = run_driver(driver, &errand, error);
    if (run && !*run->named.version && run->ending.cause == ENDED_BY_ITSELF) {
        run_free(run);
        errand.searches = true;
        errand.budget = 1;
        run = run_driver(driver, &errand, error);
    }
    if (!run)
        return false;
    if (*run->named.version && !stop_asked(driver->stop))
        return take_names(driver, run, error);
    if (run_verdict(run, error) == OUTCOME_OK)
        shoal_error_set(error, "it reported no error");
    return fail_within(error, "a small problem left no file such as gfx90a68.HIP.3_3_0_abc123.ufdb.txt, whose name "
                              "would tell the target and MIOpen's version");
}

static bool locate(struct driver *driver, const char *name, struct shoal_error *error)
{
    g_autofree char *found = g_find_program_in_path(name);
    if (!found && !strchr(name, '/') && g_file_test(name, G_FILE_TEST_IS_EXECUTABLE))
        found = g_strdup(name);
    if (!found || g_file_test(found, G_FILE_TEST_IS_DIR))
        return shoal_fail(error, g_file_test(name, G_FILE_TEST_EXISTS) ? "it is not an executable file"
                                                                       : "there is no such file");
    g_autofree char *here = g_get_current_dir(); /* it runs in other folders */
    driver->path = g_path_is_absolute(found) ? g_steal_pointer(&found) : g_build_filename(here, found, NULL);
    return true;
}

struct driver *driver_open(const struct miopen_options *options, struct shoal_error *error)
{
    struct driver *driver = g_new(struct driver, 1);
    *driver = (struct driver){.patience_s = options->patience_s, .stop = options->stop};
    driver->environment = environment_of_device(options, error);
    if (driver->environment && locate(driver, options->driver, error) && identify(driver, error))
        return driver;
    error_prepend(error, "cannot use the MIOpen driver %s on %s", options->driver, options->device);
    driver_free(driver);
    return NULL;
}

void driver_free(struct driver *driver)
{
    if (!driver)
        return;
    g_free(driver->path);
    g_strfreev(driver->environment);
    g_free(driver->version);
    g_free(driver);
}
