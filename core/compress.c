#include "core/compress.h"

#include <archive.h>
#include <archive_entry.h>

const char *const compress_endings[] = {"bz2", "gz", "xz", "zst", NULL};

static const struct {
    const char *name, *options;
} filters[] = {{"bzip2", ""}, {"gzip", "gzip:!timestamp"}, {"xz", ""}, {"zstd", ""}};

static la_ssize_t collect(struct archive *archive G_GNUC_UNUSED, void *collected, const void *bytes, size_t size)
{
    g_string_append_len(collected, bytes, (gssize)size);
    return (la_ssize_t)size;
}

GBytes *compress_bytes(GBytes *bytes, const char *ending, struct shoal_error *error)
{
    size_t filter = 0;
    while (filter + 1 < G_N_ELEMENTS(filters) && !g_str_equal(compress_endings[filter], ending))
        filter++;
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    g_autoptr(GString) collected = g_string_new(NULL);
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    if (!archive || !entry)
        g_error("out of memory");
    archive_entry_set_filetype(entry, AE_IFREG);
    bool written = archive_write_add_filter_by_name(archive, filters[filter].name) == ARCHIVE_OK &&
                   archive_write_set_format_raw(archive) == ARCHIVE_OK &&
                   archive_write_set_options(archive, filters[filter].options) == ARCHIVE_OK &&
                   archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
                   archive_write_open(archive, collected, NULL, collect, NULL) == ARCHIVE_OK &&
                   archive_write_header(archive, entry) == ARCHIVE_OK;
    /* libarchive takes less than 2 GiB at a time. */
    for (size_t at = 0; written && at < size; at += G_MAXINT / 2)
        written = archive_write_data(archive, (const char *)data + at, MIN(size - at, G_MAXINT / 2)) > 0;
    written = written && archive_write_close(archive) == ARCHIVE_OK;
    if (!written)
        shoal_error_set(error, "cannot compress with %s: %s", filters[filter].name, archive_error_string(archive));
    archive_entry_free(entry);
    archive_write_free(archive);
    return written ? g_string_free_to_bytes(g_steal_pointer(&collected)) : NULL;
}
