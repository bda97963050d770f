#include "coordinator/cli/miopen_home.h"

#include "core/log.h"
#include "core/sort.h"

/* MIOpen expands a leading ~, and heeds no XDG variable. */
static char *folder_from(const char *variable, const char *otherwise)
{
    const char *value = g_getenv(variable);
    const char *folder = value && *value ? value : otherwise;
    return *folder == '~' ? g_strconcat(g_get_home_dir(), folder + 1, NULL) : g_strdup(folder);
}

static char *user_folder(void)
{
    return folder_from("MIOPEN_USER_DB_PATH", "~/.config/miopen");
}

/* The cache's folder has dots between the version's four parts. */
char *miopen_home_path(const struct file_name *name)
{
    g_auto(GStrv) parts = g_strsplit(name->version, "_", 4);
    g_autofree char *dotted = g_strjoinv(".", parts);
    g_autofree char *cache = g_build_filename("~/.cache/miopen", dotted, NULL);
    g_autofree char *folder =
        name->format == FILE_KERNEL_DB ? folder_from("MIOPEN_CUSTOM_CACHE_DIR", cache) : user_folder();
    g_autofree char *file = file_name_write(name);
    return g_build_filename(folder, file, NULL);
}

char *miopen_system_folder(const char *given)
{
    g_autofree char *rocm = folder_from("ROCM_PATH", "/opt/rocm");
    g_autofree char *installed = g_build_filename(rocm, "share/miopen/db", NULL);
    return given ? g_strdup(given) : folder_from("MIOPEN_SYSTEM_DB_PATH", installed);
}

/* Those of the target's files, or of any with NULL. They are sorted, and end with NULL. */
static char **versions_in(const char *folder, const char *target)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    GPtrArray *versions = g_ptr_array_new();
    struct file_name name;
    struct shoal_error ignored;
    for (const char *file = NULL; listing && (file = g_dir_read_name(listing));)
        if (file_name_read(file, &name, &ignored) && *name.version && !*name.compression &&
            (!target || g_str_equal(name.target, target)) &&
            !g_ptr_array_find_with_equal_func(versions, name.version, g_str_equal, NULL))
            g_ptr_array_add(versions, g_strdup(name.version));
    g_ptr_array_sort(versions, compare_texts);
    g_ptr_array_add(versions, NULL);
    return (char **)g_ptr_array_free(versions, FALSE);
}

char *miopen_home_version(const char *target, const char *tuned, const char *given, struct shoal_error *error)
{
    g_autofree char *folder = user_folder();
    g_auto(GStrv) of_target = given ? g_strdupv((char *[]){(char *)given, NULL}) : versions_in(folder, target);
    g_auto(GStrv) found = *of_target ? g_strdupv(of_target) : versions_in(folder, NULL);
    g_autofree char *list = g_strjoinv(", ", found);
    if (!*found) {
        shoal_error_set(
            error,
            "%s has no file of MIOpen's that tells the application's version: run the application once, with "
            "the same MIOPEN_USER_DB_PATH, or give --miopen-version",
            folder);
    } else if (*tuned && !g_strv_contains((const char *const *)found, tuned)) {
        shoal_error_set(error,
                        "these results were tuned with MIOpen %s, and the application has %s (by %s), so nothing was "
                        "installed: tune with the MIOpenDriver of the application's own MIOpen",
                        tuned, list, given ? "--miopen-version" : folder);
    } else if (found[1]) {
        shoal_error_set(
            error,
            "%s has files of the versions %s, so nothing was installed: name the application's with --miopen-version",
            folder, list);
    } else {
        if (!*tuned)
            log_warning("these results do not say which MIOpen they were tuned with, so they may not suit %s", *found);
        if (!*of_target)
            log_warning("%s has no file for %s, so the application may not have run on such a GPU", folder, target);
        return g_strdup(*found);
    }
    return NULL;
}
