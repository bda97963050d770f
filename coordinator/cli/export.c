/* shoal export */
#include "coordinator/cli/export.h"

#include "coordinator/cli/commands.h"
#include "coordinator/cli/output.h"
#include "coordinator/store/campaigns.h"
#include "coordinator/store/results.h"
#include "core/array.h"
#include "core/flags.h"
#include "core/folder.h"
#include "core/log.h"
#include "perfdb/csv_writer.h"
#include "perfdb/shoal_writer.h"

/* The first is the default. A format's name is also its files' ending. */
static const struct format {
    const char *name;
    GBytes *(*encode)(const char *target, const struct perfdb_entry *entries, size_t count);
} all_formats[] = {
    {"shoal", shoal_writer_encode},
    {"csv", csv_writer_encode},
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

static bool write_file(const char *folder, const char *target, const struct format *format, const GArray *entries,
                       cJSON *files, struct shoal_error *error)
{
    g_autofree char *name = g_strconcat(target, ".", format->name, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GBytes) bytes = format->encode(target, (const struct perfdb_entry *)(void *)entries->data, entries->len);
    if (!folder_make(folder, 0777, error) ||
        !file_replace(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0666, error))
        return false;
    cJSON *file = json_append_object(files);
    json_add_text(file, "path", path);
    json_add_text(file, "target", target);
    json_add_text(file, "format", format->name);
    cJSON_AddNumberToObject(file, "entries", entries->len);
    cJSON_AddNumberToObject(file, "bytes", (double)g_bytes_get_size(bytes));
    return true;
}

cJSON *export_write(const cJSON *results, const char *folder, char *const *formats, struct shoal_error *error)
{
    bool chosen[COUNT(all_formats)];
    if (!choose_formats(formats, chosen, error))
        return NULL;
    g_autoptr(cJSON) files = cJSON_CreateArray();
    for (const cJSON *result = results->child; result;) {
        const char *target = json_text(result, "target");
        g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct perfdb_entry));
        for (; result && g_str_equal(json_text(result, "target"), target); result = result->next) {
            struct perfdb_entry entry = entry_of(result);
            g_array_append_val(entries, entry);
        }
        for (int i = 0; i < COUNT(all_formats); i++)
            if (chosen[i] && !write_file(folder, target, &all_formats[i], entries, files, error))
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

bool command_export(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const char *source = options->arguments[0];
    g_autoptr(cJSON) status = campaigns_status(invocation->store, source, error);
    g_autoptr(cJSON) results = status ? results_list(invocation->store, source, options->target, error) : NULL;
    if (!results)
        return false;
    if (!results->child)
        return shoal_fail(error, "%s has no results%s%s, so nothing was written", source,
                          options->target ? " for " : "", options->target ? options->target : "");
    if (!campaign_has_ended(status))
        log_warning("campaign %s has not ended, so these are only its results so far", source);
    else if (g_str_equal(json_text(status, "state"), "cancelled"))
        log_warning("campaign %s was cancelled, so some of its problems have no result", source);
    g_autoptr(cJSON) files = export_write(results, options->out, options->formats, error);
    if (files && options->json)
        print_json(files);
    else
        export_print(files);
    return files != NULL;
}
