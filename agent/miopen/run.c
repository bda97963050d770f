#include "agent/miopen/run.h"

#include "agent/miopen/environment.h"
#include "core/folder.h"
#include "core/log.h"
#include "core/stop.h"
#include "perfdb/file.h"

#include <sys/wait.h>

struct listener {
    const struct driver *driver;
    const struct errand *errand;
    struct transcript *transcript;
};

static bool hear(void *data, const char *line)
{
    const struct listener *listener = data;
    unsigned news = transcript_read(listener->transcript, line);
    if (news && listener->errand->hear)
        listener->errand->hear(listener->errand->data, listener->transcript, news);
    return news & NEWS_STAGE;
}

static bool is_wanted(void *data)
{
    const struct listener *listener = data;
    const struct errand *errand = listener->errand;
    return !stop_asked(listener->driver->stop) && (!errand->is_wanted || errand->is_wanted(errand->data));
}

static bool lay_out_params(const struct driver *driver, const struct errand *errand, const char *folder,
                           struct shoal_error *error)
{
    if (!errand->params || errand->params->entries->len == 0)
        return true;
    struct file_name name = {.format = errand->params_format, .user = true};
    g_strlcpy(name.target, driver->target.name, sizeof name.target);
    g_strlcpy(name.version, driver->version, sizeof name.version);
    g_autofree char *base = file_name_write(&name);
    g_autofree char *path = g_build_filename(folder, base, NULL);
    g_autoptr(GBytes) bytes = perfdb_file_encode(errand->params, &name, error);
    return bytes && file_replace(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0600, error);
}

/* A driver that was killed may have left a file half written, and what is whole still counts. */
static void read_file(const char *path, struct perfdb *into)
{
    struct shoal_error error;
    struct flaws flaws = flaws_logged(true);
    struct perfdb *db = perfdb_file_read(path, &flaws, &error);
    if (!db) {
        log_warning("passing over a file of the driver's: %s", error.text);
        return;
    }
    perfdb_absorb(into, db);
    perfdb_sort(into);
}

static bool collect(struct run *run, const struct errand *errand, const char *folder, struct shoal_error *error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
    if (!listing)
        return shoal_fail(error, "%s", cause->message);
    for (const char *base = NULL; (base = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, base, NULL);
        struct file_name name;
        struct shoal_error other;
        if (!file_name_read(base, &name, &other) || !name.user || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        if (*name.target && *name.version)
            run->named = name;
        if (name.format == FILE_FIND_DB) {
            read_file(path, run->found);
        } else if (name.format != FILE_KERNEL_DB) {
            read_file(path, run->params);
            run->params_format = name.format;
        } else if (errand->collects_kernels) {
            read_file(path, run->kernels);
        }
    }
    return true;
}

static bool run_in(const struct driver *driver, const struct errand *errand, const char *folder, struct run *run,
                   struct shoal_error *error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, driver->path);
    g_strv_builder_addv(words, (const char **)errand->command);
    g_strv_builder_add_many(words, "-t", "1", "-V", "1", "-i", "10", NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) environment = environment_of_run(driver, errand, folder);
    struct listener listener = {driver, errand, run->transcript};
    const struct process_plan plan = {argv, environment, folder, errand->deadlines, hear, is_wanted, &listener};
    if (!lay_out_params(driver, errand, folder, error))
        return false;
    stopwatch_start(driver->measuring);
    bool ran = process_run(&plan, &run->ending, error);
    stopwatch_stop(driver->measuring);
    return ran && (run->ending.cause == ENDED_UNWANTED || collect(run, errand, folder, error));
}

struct run *run_driver(const struct driver *driver, const struct errand *errand, struct shoal_error *error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *made = g_dir_make_tmp("shoal-miopen-XXXXXX", &cause);
    if (!made) {
        shoal_error_set(error, "cannot make a temporary folder: %s", cause->message);
        return NULL;
    }
    g_autofree char *folder = g_canonicalize_filename(made, NULL);
    struct run *run = g_new(struct run, 1);
    *run = (struct run){.deadlines = errand->deadlines,
                        .transcript = transcript_new(),
                        .found = perfdb_new(""),
                        .params = perfdb_new(""),
                        .kernels = perfdb_new("")};
    if (!run_in(driver, errand, folder, run, error))
        g_clear_pointer(&run, run_free);
    struct shoal_error litter;
    if (!folder_remove(made, &litter))
        log_warning("%s", litter.text);
    return run;
}

void run_free(struct run *run)
{
    if (!run)
        return;
    transcript_free(run->transcript);
    perfdb_free(run->found);
    perfdb_free(run->params);
    g_clear_pointer(&run->kernels, perfdb_free);
    g_free(run);
}

static enum outcome judge(const struct run *run, struct shoal_error *message)
{
    const struct transcript *transcript = run->transcript;
    int status = run->ending.status;
    if (run->ending.cause != ENDED_BY_ITSELF) {
        bool silent = run->ending.cause == ENDED_SILENT;
        shoal_error_set(message, "the driver %s for %.4g s and was killed; --trial-timeout allows more",
                        silent ? "was silent" : "got no further",
                        silent ? run->deadlines.silence_s : run->deadlines.stage_s);
        return OUTCOME_TIMEOUT;
    }
    if (WIFSIGNALED(status)) {
        shoal_error_set(message, "the driver crashed: %s", strsignal(WTERMSIG(status)));
        return OUTCOME_FAULT;
    }
    const char *lack = *transcript->failure         ? " after a failure"
                       : WEXITSTATUS(status) != 0   ? ""
                       : transcript->kernel_ms == 0 ? " and no time"
                       : !transcript->verified      ? " and verified nothing"
                                                    : NULL;
    if (!lack)
        return OUTCOME_OK;
    shoal_error_set(message, "the driver exited with status %d%s", WEXITSTATUS(status), lack);
    return transcript->wrong_output ? OUTCOME_WRONG_OUTPUT : OUTCOME_LAUNCH_ERROR;
}

enum outcome run_verdict(const struct run *run, struct shoal_error *message)
{
    const struct transcript *transcript = run->transcript;
    enum outcome outcome = judge(run, message);
    bool explained = *transcript->complaint || *transcript->failure;
    const char *quotes[] = {transcript->complaint, transcript->failure, explained ? "" : transcript->last_line};
    for (size_t i = 0; outcome != OUTCOME_OK && i < G_N_ELEMENTS(quotes); i++) {
        g_autofree char *quote = printable(quotes[i]);
        size_t length = strlen(message->text);
        if (*quote)
            snprintf(message->text + length, sizeof message->text - length, "; it said: %s", quote);
    }
    return outcome;
}
