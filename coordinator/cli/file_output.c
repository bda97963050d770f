#include "coordinator/cli/file_output.h"

#include "coordinator/cli/output.h"
#include "core/array.h"
#include "core/error.h"
#include "core/folder.h"
#include "core/log.h"
#include "perfdb/file.h"
#include "perfdb/sqlite_file.h"

#include <errno.h>
#include <unistd.h>

cJSON *file_output_bytes(const char *path, GBytes *bytes, cJSON *files, struct shoal_error *error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    g_autofree char *aside = folder_make(folder, 0777, error) ? file_write_aside(path, data, size, 0666, error) : NULL;
    if (!aside)
        return NULL;
    cJSON *item = json_append_object(files);
    json_add_text(item, "path", path);
    json_add_text(item, "aside", aside);
    cJSON_AddNumberToObject(item, "bytes", (double)size);
    return item;
}

void file_output_explain(const struct view *view, const char *path)
{
    for (guint i = 0; i < view->collisions->len; i++) {
        const struct collision *collision = &g_array_index(view->collisions, struct collision, i);
        log_warning("%s: collision on the perf key %s: %s gets \"%s\" of %s, which costs most, and not \"%s\" of %s",
                    path, collision->perf_key, collision->chosen->solver, collision->chosen->config,
                    collision->chosen->key, collision->passed_over->config, collision->passed_over->key);
    }
    if (view->own > 0)
        log_info("%s: left out %zu %s of Shoal's own solvers, which MIOpen cannot run; --own-solvers adds them", path,
                 view->own, view->own == 1 ? "entry" : "entries");
    if (view->unfit > 0)
        log_warning("%s: left out %zu %s whose key, solver or params such a file cannot hold", path, view->unfit,
                    view->unfit == 1 ? "entry" : "entries");
}

static cJSON *collisions_json(const GArray *collisions)
{
    cJSON *array = cJSON_CreateArray();
    for (guint i = 0; i < collisions->len; i++) {
        const struct collision *collision = &g_array_index(collisions, struct collision, i);
        cJSON *item = json_append_object(array);
        json_add_text(item, "perf_key", collision->perf_key);
        json_add_text(item, "solver", collision->chosen->solver);
        json_add_text(item, "key", collision->chosen->key);
        json_add_text(item, "config", collision->chosen->config);
        json_add_text(item, "other_key", collision->passed_over->key);
        json_add_text(item, "other_config", collision->passed_over->config);
    }
    return array;
}

bool file_output_view(const struct view *view, const struct file_name *name, const char *path, cJSON *files,
                      struct shoal_error *error)
{
    g_autoptr(GBytes) bytes = perfdb_file_encode(view->db, name, error);
    cJSON *item = bytes ? file_output_bytes(path, bytes, files, error) : NULL;
    if (!item)
        return false;
    json_add_text(item, "target", *view->db->target ? view->db->target : NULL);
    json_add_text(item, "format", file_format_name(name->format));
    cJSON_AddNumberToObject(item, "entries", view->db->entries->len);
    cJSON_AddNumberToObject(item, "kernels", view->db->kernels->len);
    cJSON_AddNumberToObject(item, "left_out", (double)(view->own + view->unfit));
    cJSON_AddItemToObject(item, "collisions", collisions_json(view->collisions));
    return true;
}

/* Never over an earlier backup. The new file replaces the old one by a rename, so a link keeps the old contents. */
bool file_output_back_up(cJSON *item, struct shoal_error *error)
{
    const char *path = json_text(item, "path");
    for (int number = 1;; number++) {
        g_autofree char *backup = g_strdup_printf("%s.backup-%d", path, number);
        if (link(path, backup) == 0) {
            json_add_text(item, "backup", backup);
            return true;
        }
        if (errno != EEXIST)
            return fail_errno(error, "cannot keep %s as %s", path, backup);
    }
}

/* SQLite would apply the old file's log to the new one, so the log goes with the backup. */
static bool move_logs(const char *path, const char *backup, struct shoal_error *error)
{
    static const char *const endings[] = {"-wal", "-shm", "-journal"};
    for (int i = 0; i < COUNT(endings); i++) {
        g_autofree char *from = g_strconcat(path, endings[i], NULL);
        g_autofree char *to = g_strconcat(backup, endings[i], NULL);
        if (rename(from, to) != 0 && errno != ENOENT)
            return fail_errno(error, "cannot move %s to %s", from, to);
    }
    return true;
}

/* A file that has no backup has no place for its log either. */
static bool check_logs(const cJSON *files, struct shoal_error *error)
{
    for (const cJSON *item = files->child; item; item = item->next) {
        const char *path = json_text(item, "path");
        g_autofree char *log = json_get(item, "aside") && !*json_text(item, "backup") ? sqlite_file_log(path) : NULL;
        if (log)
            return shoal_fail(error, "SQLite would apply %s to the new %s: write to another name", log, path);
    }
    return true;
}

bool file_output_end(cJSON *files, bool written, struct shoal_error *error)
{
    written = written && check_logs(files, error);
    for (cJSON *item = files->child; item; item = item->next) {
        g_autoptr(cJSON) aside = cJSON_DetachItemFromObjectCaseSensitive(item, "aside");
        const char *path = json_text(item, "path");
        const char *backup = cJSON_GetStringValue(json_get(item, "backup"));
        if (!aside)
            continue;
        if (!written)
            file_discard(aside->valuestring);
        written = written && file_put_in_place(aside->valuestring, path, error);
        if (backup && !written)
            file_discard(backup);
        written = written && (!backup || move_logs(path, backup, error));
    }
    return written;
}

void file_output_print(const cJSON *files, bool json)
{
    if (json)
        print_json(files);
    for (const cJSON *file = json ? NULL : files->child; file; file = file->next) {
        g_autofree char *contents = contents_text(json_number(file, "entries"), json_number(file, "kernels"));
        if (json_flag(file, "unchanged"))
            print_line("%s has these results already", json_text(file, "path"));
        else
            print_line("Wrote %s: %s, %.0f bytes%s%s", json_text(file, "path"), contents, json_number(file, "bytes"),
                       json_get(file, "backup") ? "; the old file is kept as " : "", json_text(file, "backup"));
    }
}
