#include "core/folder.h"

#include "core/error.h"

#include <errno.h>
#include <ftw.h>
#include <glib.h>
#include <unistd.h>

char *folder_home_path(const char *name)
{
    const char *home = g_getenv("SHOAL_HOME");
    if (home && *home)
        return g_build_filename(home, name, NULL);
    return g_build_filename(g_get_user_state_dir(), "shoal", name, NULL);
}

bool folder_make(const char *path, int mode, struct shoal_error *error)
{
    if (g_mkdir_with_parents(path, mode) != 0)
        return fail_errno(error, "cannot make the folder %s", path);
    return access(path, W_OK) == 0 || fail_errno(error, "cannot write to the folder %s", path);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

bool folder_remove(const char *path, struct shoal_error *error)
{
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           fail_errno(error, "cannot remove %s", path);
}

bool file_replace(const char *path, const void *data, size_t size, int mode, struct shoal_error *error)
{
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, data, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode, &cause) ||
           shoal_fail(error, "cannot write %s: %s", path, cause->message);
}

char *file_read(const char *path, struct shoal_error *error)
{
    g_autoptr(GError) cause = NULL;
    char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, &cause))
        shoal_error_set(error, "%s", cause->message);
    return text;
}
