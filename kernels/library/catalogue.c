#include "kernels/library/catalogue.h"

#include "core/error.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool add(struct catalogue *catalogue, const char *target, const char *path, struct shoal_error *error)
{
    char inside[PATH_MAX];
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        snprintf(inside, sizeof inside, "%s/%s.shoal", path, target);
        if (access(inside, F_OK) != 0 && errno == ENOENT)
            return true;
        path = inside;
    }
    struct shoal_reader *reader = shoal_reader_open(path, error);
    if (!reader)
        return false;
    if (strcmp(shoal_reader_target(reader), target) == 0)
        catalogue->readers[catalogue->count++] = reader;
    else
        shoal_reader_close(reader);
    return true;
}

bool catalogue_open(struct catalogue *catalogue, const char *target, const char *const *paths,
                    struct shoal_error *error)
{
    size_t count = 0;
    while (paths && paths[count])
        count++;
    *catalogue = (struct catalogue){calloc(count + 1, sizeof *catalogue->readers), 0};
    if (!catalogue->readers)
        return fail_errno(error, "cannot open the files");
    for (size_t i = 0; i < count; i++)
        if (!add(catalogue, target, paths[i], error))
            return false;
    return true;
}

void catalogue_close(struct catalogue *catalogue)
{
    for (int i = 0; i < catalogue->count; i++)
        shoal_reader_close(catalogue->readers[i]);
    free(catalogue->readers);
}
