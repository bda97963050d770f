#include "perfdb/shoal_loader.h"

#include "core/error.h"
#include "core/input.h"
#include "core/sort.h"
#include "perfdb/file_name.h"
#include "perfdb/shoal_reader.h"

struct loader {
    struct perfdb *db;
    GPtrArray *keys;
};

static void add_key(const char *key, void *data)
{
    const struct loader *loader = data;
    g_ptr_array_add(loader->keys, (char *)perfdb_keep(loader->db, key, strlen(key)));
}

static void add_entry(const struct perfdb_entry *entry, void *db)
{
    perfdb_add_entry(db, entry);
}

static void add_interval(const struct perfdb_interval *interval, void *db)
{
    perfdb_add_interval(db, interval);
}

static void add_kernel(const struct perfdb_kernel *kernel, void *db)
{
    perfdb_add_kernel(db, kernel);
}

/* To sort the keys and look each up is quicker than to sort the entries. */
static bool load(const struct shoal_reader *reader, char *const *keys, struct perfdb *db, struct shoal_error *error)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    struct loader loader = {db, wanted};
    db->target = perfdb_intern(db, shoal_reader_target(reader));
    db->opencl = shoal_reader_is_opencl(reader);
    for (char *const *key = keys; key && *key; key++)
        add_key(*key, &loader);
    if (!keys && !(shoal_reader_keys(reader, add_key, &loader, error) &&
                   shoal_reader_intervals(reader, add_interval, db, error) &&
                   shoal_reader_kernels(reader, NULL, add_kernel, db, error)))
        return false;
    g_ptr_array_sort(wanted, compare_texts);
    for (guint i = 0; i < wanted->len; i++)
        if ((i == 0 || !g_str_equal(wanted->pdata[i - 1], wanted->pdata[i])) &&
            !shoal_reader_find(reader, wanted->pdata[i], add_entry, db, error))
            return false;
    return true;
}

bool shoal_load(const char *path, bool compressed, char *const *keys, struct perfdb *db, struct shoal_error *error)
{
    g_autoptr(GString) bytes = compressed ? input_read_all(path, error) : NULL;
    if (compressed && !bytes)
        return false;
    struct shoal_reader *reader =
        bytes ? shoal_reader_open_bytes(path, bytes->str, bytes->len, error) : shoal_reader_open(path, error);
    bool loaded = reader && shoal_reader_check(reader, error) && load(reader, keys, db, error);
    shoal_reader_close(reader);
    return loaded && (!*db->target || file_target_check(db->target, error) || fail_within(error, "%s", path));
}
