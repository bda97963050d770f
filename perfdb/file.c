#include "perfdb/file.h"

#include "core/compress.h"
#include "core/input.h"
#include "perfdb/csv_writer.h"
#include "perfdb/miopen_kernels.h"
#include "perfdb/miopen_sqlite.h"
#include "perfdb/miopen_text.h"
#include "perfdb/shoal_loader.h"
#include "perfdb/shoal_writer.h"

static bool read_format(const char *path, const struct file_name *name, char *const *keys, struct perfdb *db,
                        struct flaws *flaws, struct shoal_error *error)
{
    switch (name->format) {
    case FILE_SHOAL:
        return shoal_load(path, *name->compression || input_is_standard(path), keys, db, error);
    case FILE_FIND_DB:
    case FILE_PERF_DB:
        return miopen_text_read(path, name, db, flaws, error);
    case FILE_PERF_DB_SQLITE:
        return miopen_sqlite_read(path, db, flaws, error);
    case FILE_KERNEL_DB:
        return miopen_kernels_read(path, db, flaws, error);
    default:
        return shoal_fail(error, "%s is CSV, which Shoal writes for people and does not read", path);
    }
}

struct perfdb *perfdb_file_read_keys(const char *path, char *const *keys, struct flaws *flaws,
                                     struct shoal_error *error)
{
    struct file_name name;
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        shoal_error_set(error, "%s is a folder: give the files in it", path);
        return NULL;
    }
    if (!file_name_read(path, &name, error))
        return NULL;
    g_autoptr(perfdb_t) db = perfdb_new("");
    db->opencl = name.opencl;
    flaws->path = path;
    flaws->line = 0;
    long damaged = flaws->damaged;
    if (!read_format(path, &name, keys, db, flaws, error))
        return NULL;
    if (!keys && !name.user && !flaws->skip_bad && flaws->damaged == damaged && perfdb_is_empty(db)) {
        shoal_error_set(error, "%s holds nothing: expected %s", path, file_format_contents(name.format));
        return NULL;
    }
    if (!*db->target)
        db->target = perfdb_intern(db, name.target);
    const char *version = perfdb_intern(db, name.version);
    for (size_t i = 0; *version && i < db->entries->len; i++)
        perfdb_entry(db, i)->solver_version = version;
    perfdb_sort(db);
    return g_steal_pointer(&db);
}

struct perfdb *perfdb_file_read(const char *path, struct flaws *flaws, struct shoal_error *error)
{
    return perfdb_file_read_keys(path, NULL, flaws, error);
}

static GBytes *encode_format(const struct perfdb *db, enum file_format format, struct shoal_error *error)
{
    switch (format) {
    case FILE_SHOAL:
        return shoal_writer_encode(db, error);
    case FILE_FIND_DB:
    case FILE_PERF_DB:
        return miopen_text_encode(db, format);
    case FILE_PERF_DB_SQLITE:
        return miopen_sqlite_encode(db, error);
    case FILE_KERNEL_DB:
        return miopen_kernels_encode(db, error);
    default:
        return csv_writer_encode(db);
    }
}

GBytes *perfdb_file_encode(const struct perfdb *db, const struct file_name *name, struct shoal_error *error)
{
    g_autoptr(GBytes) bytes = encode_format(db, name->format, error);
    return bytes && *name->compression ? compress_bytes(bytes, name->compression, error) : g_steal_pointer(&bytes);
}
