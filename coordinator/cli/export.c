/* shoal export */
#include "coordinator/cli/export.h"

#include "coordinator/cli/export_trials.h"
#include "coordinator/cli/file_output.h"
#include "coordinator/cli/install.h"
#include "coordinator/cli/manifest.h"
#include "coordinator/store/campaigns.h"
#include "coordinator/store/entries.h"
#include "coordinator/store/records.h"
#include "coordinator/store/sources.h"
#include "core/flags.h"
#include "core/log.h"

/* Sets of formats have a bit for each. */
enum {
    FORMAT_TRIALS = FILE_FORMATS,
    MIOPEN_FORMATS = 1 << FILE_FIND_DB | 1 << FILE_PERF_DB | 1 << FILE_KERNEL_DB,
    KERNEL_FORMATS = 1 << FILE_SHOAL | 1 << FILE_KERNEL_DB,
};

static bool choose_formats(char *const *formats, unsigned *chosen, struct shoal_error *error)
{
    const char *names[FORMAT_TRIALS + 2] = {[FORMAT_TRIALS] = "trials"};
    for (int i = 0; i < FILE_FORMATS; i++)
        names[i] = file_format_name((enum file_format)i);
    *chosen = 0;
    for (int index = 0; formats && *formats; formats++) {
        if (!flag_choice("--format", *formats, names, &index, error))
            return false;
        *chosen |= 1U << index;
    }
    return true;
}

bool export_check_formats(char *const *formats, struct shoal_error *error)
{
    unsigned chosen = 0;
    return choose_formats(formats, &chosen, error);
}

static unsigned default_formats(const struct perfdb *db)
{
    bool miopen = false;
    for (size_t i = 0; !miopen && i < db->kernels->len; i++)
        miopen = !perfdb_kernel_is_own(perfdb_kernel(db, i));
    for (size_t i = 0; !miopen && i < db->entries->len; i++)
        miopen = perfdb_entry(db, i)->miopen;
    return 1U << FILE_SHOAL | (miopen ? MIOPEN_FORMATS : 0U);
}

static bool write_files(const struct options *options, const struct perfdb *db, unsigned formats, cJSON *files,
                        struct shoal_error *error)
{
    struct file_name name = {.user = options->user, .opencl = db->opencl};
    g_strlcpy(name.target, db->target, sizeof name.target);
    g_strlcpy(name.compression, options->compress ? options->compress : "", sizeof name.compression);
    const char *version = options->miopen_version;
    if (name.user && (formats & (1U << FILE_FIND_DB | 1U << FILE_PERF_DB))) {
        const char *tuned = install_tuned_version(db, error);
        if (!tuned && !version)
            return false;
        if (version && (!tuned || (*tuned && !g_str_equal(tuned, version))))
            log_warning("the files for %s are named for MIOpen %s, but have results of another version", db->target,
                        version);
        version = version ? version : tuned;
        if (!*version)
            return shoal_fail(error, "user files are named for a version of MIOpen, and these results have none: give "
                                     "--miopen-version");
    }
    g_strlcpy(name.version, version ? version : "", sizeof name.version);
    for (name.format = 0; name.format < FILE_FORMATS; name.format++) {
        if (!(formats & 1U << name.format))
            continue;
        g_autofree char *file = file_name_write(&name);
        g_autofree char *path = g_build_filename(options->out, file, NULL);
        g_auto(view_t) view = view_of(db, &name, options->own_solvers);
        file_output_explain(&view, path);
        if (!perfdb_is_empty(view.db) && !file_output_view(&view, &name, path, files, error))
            return false;
        if (perfdb_is_empty(view.db) && options->formats && !perfdb_is_empty(db))
            log_warning("%s was not written, since it would be empty", path);
    }
    return true;
}

static struct perfdb *load(const struct invocation *invocation, const cJSON *source, const char *target,
                           bool with_kernels, struct shoal_error *error)
{
    g_autoptr(perfdb_t) db = entries_load(invocation->store, source, target, NULL, error);
    return db && (!with_kernels ||
                  entries_load_kernels(invocation->store, source, invocation->options->with_code, db, error))
               ? g_steal_pointer(&db)
               : NULL;
}

static bool is_asked(const struct options *options, const cJSON *target)
{
    return !options->target || g_str_equal(options->target, target->valuestring);
}

static bool install(const struct invocation *invocation, const cJSON *source, cJSON *files, struct shoal_error *error)
{
    for (const cJSON *target = json_get(source, "targets")->child; target; target = target->next) {
        if (!is_asked(invocation->options, target))
            continue;
        g_autoptr(perfdb_t) db = load(invocation, source, target->valuestring, true, error);
        g_autoptr(cJSON) verdicts = db ? records_verdicts(invocation->store, source, db->target, error) : NULL;
        if (!verdicts || !install_write(db, verdicts, invocation->options, files, error))
            return false;
    }
    return true;
}

static bool check_code(const struct invocation *invocation, const cJSON *source, const char *target,
                       struct shoal_error *error)
{
    double codeless = 0;
    if (invocation->options->with_code && !entries_count_codeless(invocation->store, source, target, &codeless, error))
        return false;
    if (codeless > 0)
        log_warning("%s: winners whose code was not kept, and which an application will compile: %.0f", target,
                    codeless);
    return true;
}

static bool write_folder(const struct invocation *invocation, const cJSON *source, cJSON *files, cJSON *manifest_file,
                         struct shoal_error *error)
{
    const struct options *options = invocation->options;
    g_autoptr(cJSON) manifest = manifest_new(source);
    int installed = cJSON_GetArraySize(files);
    unsigned formats = 0;
    if (!choose_formats(options->formats, &formats, error))
        return false;
    for (const cJSON *target = json_get(source, "targets")->child; target; target = target->next) {
        if (!is_asked(options, target))
            continue;
        g_autoptr(perfdb_t) db =
            load(invocation, source, target->valuestring, !formats || (formats & KERNEL_FORMATS), error);
        if (!db || !write_files(options, db, formats ? formats : default_formats(db), files, error) ||
            !check_code(invocation, source, db->target, error))
            return false;
        manifest_add_target(manifest, db);
    }
    if ((formats & 1U << FORMAT_TRIALS) && !export_trials(invocation, json_text(source, "name"), files, error))
        return false;
    const cJSON *first = cJSON_GetArrayItem(files, installed);
    return !first || manifest_write(manifest, options->out, first, manifest_file, error);
}

cJSON *export_write(const struct invocation *invocation, const char *name, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    g_autoptr(cJSON) files = cJSON_CreateArray();
    g_autoptr(cJSON) source = sources_find(invocation->store, name, error);
    bool to_folder = !options->install_user || options->formats || options->out_given;
    g_autoptr(cJSON) manifest_file = cJSON_CreateArray();
    bool written = source && (!options->install_user || install(invocation, source, files, error)) &&
                   (!to_folder || write_folder(invocation, source, files, manifest_file, error));
    written = file_output_end(files, written, error);
    return file_output_end(manifest_file, written, error) ? g_steal_pointer(&files) : NULL;
}

bool command_export(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const char *name = options->arguments[0];
    g_autoptr(cJSON) status = campaigns_find(invocation->store, name, error);
    g_autoptr(cJSON) files = status ? export_write(invocation, name, error) : NULL;
    if (!files)
        return false;
    if (!files->child)
        return shoal_fail(error, "%s has no results%s%s%s, so nothing was written", name,
                          options->target ? " for " : "", options->target ? options->target : "",
                          options->formats || options->install_user ? " that such files could hold" : "");
    if (!campaign_has_ended(status))
        log_warning("campaign %s has not ended, so these are only its results so far", name);
    else if (g_str_equal(json_text(status, "state"), "cancelled"))
        log_warning("campaign %s was cancelled, so some of its problems have no result", name);
    file_output_print(files, options->json);
    return true;
}
