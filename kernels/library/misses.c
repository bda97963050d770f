#include "kernels/library/misses.h"

#include "core/error.h"
#include "shoal_description.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct misses {
    int file; /* -1 when there is no list */
    pthread_mutex_t lock;
    void *written; /* a tree of keys */
};

struct misses *misses_new(struct shoal_error *error)
{
    const char *path = secure_getenv("SHOAL_LOG_MISSES");
    struct misses *misses = malloc(sizeof *misses);
    if (!misses) {
        error_set_errno(error, "cannot open libshoal");
        return NULL;
    }
    *misses = (struct misses){-1, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!path || !*path || (misses->file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) >= 0)
        return misses;
    error_set_errno(error, "SHOAL_LOG_MISSES: cannot open %s", path);
    free(misses);
    return NULL;
}

void misses_free(struct misses *misses)
{
    if (!misses)
        return;
    if (misses->file >= 0)
        close(misses->file);
    tdestroy(misses->written, free);
    free(misses);
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* A line is one write, so those of several processes stay whole. */
void misses_add(struct misses *misses, const char *key)
{
    if (misses->file < 0)
        return;
    char line[SHOAL_KEY_SIZE + 1];
    int length = snprintf(line, sizeof line, "%s\n", key);
    pthread_mutex_lock(&misses->lock);
    if (!tfind(key, &misses->written, compare_keys) && write(misses->file, line, (size_t)length) == length) {
        char *copy = strdup(key);
        if (copy && !tsearch(copy, &misses->written, compare_keys))
            free(copy);
    }
    pthread_mutex_unlock(&misses->lock);
}
