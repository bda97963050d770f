#include "coordinator/cli/install.h"

#include "coordinator/cli/file_output.h"
#include "coordinator/cli/miopen_home.h"
#include "core/array.h"
#include "core/folder.h"
#include "core/log.h"
#include "perfdb/diff.h"
#include "perfdb/file.h"
#include "perfdb/merge.h"

#define UNMEASURED_MS 1e9F
#define MOST_NAMED 10

/* The find-db comes last, so that it never names a solver whose params are not there yet. */
static const enum file_format formats[] = {FILE_KERNEL_DB, FILE_PERF_DB, FILE_PERF_DB_SQLITE, FILE_FIND_DB};

struct user_file {
    struct file_name name;
    char *path;
    struct view view; /* of the results, and then of the whole new file */
    bool exists, changes;
};

const char *install_tuned_version(const struct perfdb *db, struct shoal_error *error)
{
    const char *version = "";
    for (size_t i = 0; i < db->entries->len; i++) {
        const struct perfdb_entry *entry = perfdb_entry(db, i);
        if (!entry->miopen || !*entry->solver_version)
            continue;
        if (*version && !g_str_equal(version, entry->solver_version)) {
            shoal_error_set(error, "the results for %s are of several versions of MIOpen, %s and %s among them",
                            db->target, version, entry->solver_version);
            return NULL;
        }
        version = entry->solver_version;
    }
    return file_version_check(version, error) || !*version ? version : NULL;
}

/* Only the records whose keys `wanted` has, or all with NULL. */
static struct perfdb *copy_of(const struct perfdb *db, const struct perfdb *wanted)
{
    struct perfdb *copy = perfdb_new(db->target);
    for (size_t i = 0; i < db->entries->len; i++)
        if (!wanted || perfdb_find(wanted, perfdb_entry(db, i)->key) < wanted->entries->len)
            perfdb_add_entry(copy, perfdb_entry(db, i));
    for (size_t i = 0; i < db->kernels->len; i++)
        perfdb_add_kernel(copy, perfdb_kernel(db, i));
    return copy;
}

/* A user record hides the whole system record of its key, so it must repeat that one's solvers. The system file is not
 * the user's to mend, so its damage stops nothing. */
static struct perfdb *hidden_records(const struct user_file *file, const struct options *options,
                                     struct shoal_error *error)
{
    struct file_name name = file->name;
    name.user = false;
    g_autofree char *folder = miopen_system_folder(options->system_db);
    g_autofree char *base = file_name_write(&name);
    g_autofree char *path = g_build_filename(folder, base, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        struct flaws flaws = flaws_logged(true);
        g_autoptr(perfdb_t) system = perfdb_file_read(path, &flaws, error);
        return system ? copy_of(system, file->view.db) : NULL;
    }
    if (options->system_db && !g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        shoal_error_set(error, "--system-db: %s is no folder", folder);
        return NULL;
    }
    log_warning(
        "there is no %s. If the application's MIOpen has such a file elsewhere, give its folder with --system-db, "
        "or the new records hide its solvers. PyTorch's is torch/share/miopen/db",
        path);
    return perfdb_new("");
}

static bool was_wrong(const cJSON *verdict, const char *solver)
{
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, json_get(verdict, "wrong"))
        if (g_str_equal(name->valuestring, solver))
            return true;
    return false;
}

/* MIOpen takes a time of 0 for the fastest, and some of its releases record less than half of the true time. So a
 * solver that lost to the results, where all were compared, goes behind them. False if the entry must go. */
static bool place_kept(struct perfdb_entry *kept, const struct perfdb *results, const cJSON *verdict, size_t *outdone)
{
    size_t first = perfdb_find(results, kept->key);
    if (first == results->entries->len || perfdb_entry(results, first)->time_ms <= 0)
        return true;
    if (kept->time_ms <= 0)
        kept->time_ms = UNMEASURED_MS;
    if (perfdb_find_solver(results, first, kept->solver))
        return true;
    if (was_wrong(verdict, kept->solver)) {
        log_warning("%s: %s gave wrong output, so MIOpen's record leaves it out", kept->key, kept->solver);
        return false;
    }
    float slowest_ms = perfdb_entry(results, perfdb_record_end(results, first) - 1)->time_ms;
    if (json_flag(verdict, "compared_all") && kept->time_ms <= slowest_ms)
        kept->time_ms += slowest_ms;
    if (kept->time_ms < perfdb_entry(results, first)->time_ms && (*outdone)++ < MOST_NAMED)
        log_warning("%s: MIOpen will go on using %s, whose earlier time is shorter, and which was not compared with "
                    "the results",
                    kept->key, kept->solver);
    return true;
}

static void protect_winners(struct perfdb *merged, const struct perfdb *results, const cJSON *verdicts)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    for (cJSON *verdict = verdicts->child; verdict; verdict = verdict->next)
        g_hash_table_insert(by_key, (char *)json_text(verdict, "key"), verdict);
    size_t outdone = 0;
    guint count = 0;
    for (guint i = 0; i < merged->entries->len; i++) {
        struct perfdb_entry *entry = perfdb_entry(merged, i);
        if (place_kept(entry, results, g_hash_table_lookup(by_key, entry->key), &outdone))
            *perfdb_entry(merged, count++) = *entry;
    }
    g_array_set_size(merged->entries, count);
    perfdb_sort(merged);
    if (outdone > MOST_NAMED)
        log_warning("and %zu more like it", outdone - MOST_NAMED);
}

static bool prepare(struct user_file *file, const cJSON *verdicts, const struct options *options, struct flaws *flaws,
                    struct shoal_error *error)
{
    bool find_db = file->name.format == FILE_FIND_DB;
    g_autoptr(perfdb_t) old = file->exists ? perfdb_file_read(file->path, flaws, error) : perfdb_new("");
    struct perfdb *hidden = !old ? NULL : (find_db ? hidden_records(file, options, error) : perfdb_new(""));
    if (!hidden)
        return false;
    const struct merge_part parts[] = {{hidden, -1}, {copy_of(old, NULL), -1}, {copy_of(file->view.db, NULL), -1}};
    struct perfdb *merged = perfdb_merge(parts, G_N_ELEMENTS(parts), true);
    merged->target = perfdb_intern(merged, file->name.target);
    if (find_db)
        protect_winners(merged, file->view.db, verdicts);
    g_autoptr(GArray) differences = perfdb_diff(old, merged);
    file->changes = differences->len > 0;
    perfdb_free(file->view.db);
    file->view.db = merged;
    return true;
}

static bool replace(const struct user_file *file, cJSON *files, struct shoal_error *error)
{
    if (!file->changes) {
        cJSON *item = json_append_object(files);
        json_add_text(item, "path", file->path);
        cJSON_AddTrueToObject(item, "unchanged");
        return true;
    }
    if (!file_output_view(&file->view, &file->name, file->path, files, error))
        return false;
    cJSON *item = files->child->prev;
    if (!file->exists)
        json_add_text(item, "backup", NULL);
    return !file->exists || file_output_back_up(item, error);
}

static bool prepare_all(struct user_file *user_files, const struct perfdb *db, const cJSON *verdicts,
                        const struct options *options, struct shoal_error *error)
{
    g_autofree char *version = NULL;
    struct flaws flaws = flaws_logged(options->skip_bad);
    for (int i = 0; i < COUNT(formats); i++) {
        struct user_file *file = &user_files[i];
        file->name = (struct file_name){formats[i], .user = true, .opencl = db->opencl};
        g_strlcpy(file->name.target, db->target, sizeof file->name.target);
        file->view = view_of(db, &file->name, options->own_solvers);
        if (formats[i] != FILE_PERF_DB_SQLITE)
            file_output_explain(&file->view, file_format_name(formats[i]));
        if (perfdb_is_empty(file->view.db))
            continue;
        const char *tuned = install_tuned_version(db, error);
        if (!tuned || (!version && !(version = miopen_home_version(db->target, tuned, options->miopen_version, error))))
            return false;
        g_strlcpy(file->name.version, version, sizeof file->name.version);
        g_autofree char *path = miopen_home_path(&file->name);
        g_autofree char *folder = g_path_get_dirname(path);
        file->exists = g_file_test(path, G_FILE_TEST_EXISTS);
        if (formats[i] == FILE_PERF_DB_SQLITE && !file->exists) /* only some builds of MIOpen use one */
            continue;
        file->path = g_steal_pointer(&path);
        if (!prepare(file, verdicts, options, &flaws, error) || !folder_make(folder, 0777, error))
            return false;
    }
    return flaws_conclude(&flaws, error);
}

bool install_write(const struct perfdb *db, const cJSON *verdicts, const struct options *options, cJSON *files,
                   struct shoal_error *error)
{
    struct user_file user_files[COUNT(formats)] = {0};
    bool written = prepare_all(user_files, db, verdicts, options, error);
    for (struct user_file *file = user_files; file < user_files + COUNT(formats); file++) {
        written = written && (!file->path || replace(file, files, error));
        g_free(file->path);
        view_clear(&file->view);
    }
    return written;
}
