/* shoal export */
#include "coordinator/cli/export.h"

#include "coordinator/cli/output.h"
#include "coordinator/store/campaigns.h"
#include "coordinator/store/results.h"
#include "coordinator/store/trials.h"
#include "core/array.h"
#include "core/error.h"
#include "core/flags.h"
#include "core/folder.h"
#include "core/log.h"
#include "perfdb/csv_writer.h"
#include "perfdb/shoal_writer.h"
#include "perfdb/trials_writer.h"

/* The first is the default. A format's name is also in its files' names. */
static const struct format {
    const char *name;
    GBytes *(*encode)(const char *target, const struct perfdb_entry *entries, size_t count); /* NULL for trials */
} all_formats[] = {
    {"shoal", shoal_writer_encode},
    {"csv", csv_writer_encode},
    {"trials", NULL},
};

struct file {
    const char *target, *solver, *format; /* only a file of trials has a solver */
    const void *bytes;
    size_t size, entries;
};

static bool choose_formats(char *const *formats, bool chosen[COUNT(all_formats)], struct shoal_error *error)
{
    const char *names[COUNT(all_formats) + 1] = {0};
    for (int i = 0; i < COUNT(all_formats); i++) {
        names[i] = all_formats[i].name;
        chosen[i] = !formats && i == 0;
    }
    for (int index = 0; formats && *formats; formats++) {
        if (!flag_choice("--format", *formats, names, &index, error))
            return false;
        chosen[index] = true;
    }
    return true;
}

bool export_check_formats(char *const *formats, struct shoal_error *error)
{
    bool chosen[COUNT(all_formats)];
    return choose_formats(formats, chosen, error);
}

static struct perfdb_entry entry_of(const cJSON *result)
{
    return (struct perfdb_entry){
        .key = json_text(result, "key"),
        .solver = json_text(result, "solver"),
        .solver_version = json_text(result, "solver_version"),
        .config = json_text(result, "config"),
        .compiler = json_text(result, "compiler"),
        .model = json_text(result, "model"),
        .time_ms = (float)json_number(result, "time_ms"),
        .default_ms = (float)json_number(result, "default_ms"),
        .workspace = (uint64_t)json_number(result, "workspace"),
        .deterministic = json_flag(result, "deterministic"),
        .verified = json_flag(result, "verified"),
        .spread = (float)json_number(result, "spread"),
        .has_spread = json_get(result, "spread") != NULL,
        .disturbed = json_flag(result, "disturbed"),
        .cold = g_str_equal(json_text(result, "cache_mode"), "cold"),
    };
}

/* A solver's name comes from an agent, so it is escaped. */
static bool write_file(const char *folder, const struct file *file, cJSON *files, struct shoal_error *error)
{
    g_autofree char *solver = file->solver ? g_uri_escape_string(file->solver, NULL, TRUE) : NULL;
    g_autofree char *name = solver ? g_strjoin(".", file->target, solver, file->format, "csv", NULL)
                                   : g_strjoin(".", file->target, file->format, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!folder_make(folder, 0777, error) || !file_replace(path, file->bytes, file->size, 0666, error))
        return false;
    cJSON *item = json_append_object(files);
    json_add_text(item, "path", path);
    json_add_text(item, "target", file->target);
    if (solver)
        json_add_text(item, "solver", file->solver);
    json_add_text(item, "format", file->format);
    cJSON_AddNumberToObject(item, "entries", (double)file->entries);
    cJSON_AddNumberToObject(item, "bytes", (double)file->size);
    return true;
}

static bool write_results(const char *folder, const struct format *format, const cJSON *results, cJSON *files,
                          struct shoal_error *error)
{
    for (const cJSON *result = results->child; result;) {
        const char *target = json_text(result, "target");
        g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct perfdb_entry));
        for (; result && g_str_equal(json_text(result, "target"), target); result = result->next) {
            struct perfdb_entry entry = entry_of(result);
            g_array_append_val(entries, entry);
        }
        g_autoptr(GBytes) bytes =
            format->encode(target, (const struct perfdb_entry *)(void *)entries->data, entries->len);
        const struct file file = {
            target, NULL, format->name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), entries->len};
        if (!write_file(folder, &file, files, error))
            return false;
    }
    return true;
}

/* Takes the rows of one target and solver from the head of `*page`, and fetches further pages as it needs them. */
static bool write_space(const struct invocation *invocation, const struct format *format, cJSON **page, cJSON *files,
                        struct shoal_error *error)
{
    g_autofree char *target = g_strdup(json_text((*page)->child, "target"));
    g_autofree char *solver = g_strdup(json_text((*page)->child, "solver"));
    g_autoptr(GString) csv = g_string_new(NULL);
    size_t count = 0;
    for (const cJSON *row = NULL; (row = (*page)->child) && g_str_equal(json_text(row, "target"), target) &&
                                  g_str_equal(json_text(row, "solver"), solver);
         count++) {
        const struct recorded_trial trial = {json_text(row, "key"), json_text(row, "config"), json_text(row, "outcome"),
                                             json_number(row, "time_ms")};
        if (!trials_writer_append(csv, &trial, error))
            return fail_within(error, "cannot write the trials of %s on %s", solver, target);
        cJSON_DeleteItemFromArray(*page, 0);
        if ((*page)->child)
            continue;
        cJSON_Delete(*page);
        *page = trials_next(invocation->store, error);
        if (!*page)
            return false;
    }
    const struct file file = {target, solver, format->name, csv->str, csv->len, count};
    return write_file(invocation->options->out, &file, files, error);
}

static bool write_trials(const struct invocation *invocation, const struct format *format, const char *source,
                         cJSON *files, struct shoal_error *error)
{
    struct store *store = invocation->store;
    g_autoptr(cJSON) page =
        trials_open(store, source, invocation->options->target, error) ? trials_next(store, error) : NULL;
    bool written = page != NULL;
    while (written && page->child)
        written = write_space(invocation, format, &page, files, error);
    return store_end(store, written, error);
}

cJSON *export_write(const struct invocation *invocation, const char *source, const cJSON *results,
                    struct shoal_error *error)
{
    bool chosen[COUNT(all_formats)];
    if (!choose_formats(invocation->options->formats, chosen, error))
        return NULL;
    g_autoptr(cJSON) files = cJSON_CreateArray();
    for (int i = 0; i < COUNT(all_formats); i++) {
        const struct format *format = &all_formats[i];
        if (chosen[i] && !(format->encode ? write_results(invocation->options->out, format, results, files, error)
                                          : write_trials(invocation, format, source, files, error)))
            return NULL;
    }
    return g_steal_pointer(&files);
}

void export_print(const cJSON *files)
{
    const cJSON *file = NULL;
    cJSON_ArrayForEach (file, files)
        print_line("Wrote %s: %.0f %s, %.0f bytes", json_text(file, "path"), json_number(file, "entries"),
                   json_number(file, "entries") == 1 ? "entry" : "entries", json_number(file, "bytes"));
}

/* A file of trials needs none, and they are large. */
static cJSON *results_wanted(const struct invocation *invocation, const char *source, struct shoal_error *error)
{
    bool chosen[COUNT(all_formats)];
    if (!choose_formats(invocation->options->formats, chosen, error))
        return NULL;
    for (int i = 0; i < COUNT(all_formats); i++)
        if (chosen[i] && all_formats[i].encode)
            return results_list(invocation->store, source, invocation->options->target, error);
    return cJSON_CreateArray();
}

bool command_export(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const char *source = options->arguments[0];
    g_autoptr(cJSON) status = campaigns_status(invocation->store, source, error);
    g_autoptr(cJSON) results = status ? results_wanted(invocation, source, error) : NULL;
    g_autoptr(cJSON) files = results ? export_write(invocation, source, results, error) : NULL;
    if (!files)
        return false;
    if (!files->child)
        return shoal_fail(error, "%s has no results%s%s, so nothing was written", source,
                          options->target ? " for " : "", options->target ? options->target : "");
    if (!campaign_has_ended(status))
        log_warning("campaign %s has not ended, so these are only its results so far", source);
    else if (g_str_equal(json_text(status, "state"), "cancelled"))
        log_warning("campaign %s was cancelled, so some of its problems have no result", source);
    if (options->json)
        print_json(files);
    else
        export_print(files);
    return true;
}
