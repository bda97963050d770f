#include "perfdb/sqlite_file.h"

#include "core/input.h"

enum {
    JOURNAL_MODE_AT = 18, /* two bytes of the header: 1 for a rollback journal, 2 for a write-ahead log */
    BUSY_TIMEOUT_MS = 10000,
};

static bool check(struct sqlite_file *file, int status)
{
    if (!file->failed && status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) {
        shoal_error_set(file->error, "%s: SQLite says: %s", file->name, sqlite3_errmsg(file->connection));
        file->failed = true;
    }
    return !file->failed;
}

static bool has_companion(const char *path, const char *ending)
{
    g_autofree char *companion = g_strconcat(path, ending, NULL);
    return g_file_test(companion, G_FILE_TEST_EXISTS);
}

/* A part of the contents may be in a log beside the file, which only SQLite can apply. */
struct sqlite_file sqlite_file_open(const char *path, struct shoal_error *error)
{
    struct sqlite_file file = {.name = path, .error = error};
    if (has_companion(path, "-wal") || has_companion(path, "-journal")) {
        g_autofree char *absolute = g_canonicalize_filename(path, NULL); /* so never a URI */
        if (check(&file, sqlite3_open_v2(absolute, &file.connection, SQLITE_OPEN_READONLY, NULL)))
            check(&file, sqlite3_busy_timeout(file.connection, BUSY_TIMEOUT_MS));
        return file;
    }
    file.bytes = input_read_all(path, error);
    file.failed = file.bytes == NULL;
    if (file.failed || !check(&file, sqlite3_open(":memory:", &file.connection)))
        return file;
    if (file.bytes->len > JOURNAL_MODE_AT + 2)
        memset(file.bytes->str + JOURNAL_MODE_AT, 1, 2);
    sqlite3_int64 size = (sqlite3_int64)file.bytes->len;
    check(&file, sqlite3_deserialize(file.connection, "main", (unsigned char *)file.bytes->str, size, size,
                                     SQLITE_DESERIALIZE_READONLY));
    return file;
}

struct sqlite_file sqlite_file_new(const char *name, const char *schema, struct shoal_error *error)
{
    struct sqlite_file file = {.name = name, .error = error};
    if (check(&file, sqlite3_open(":memory:", &file.connection)) &&
        check(&file, sqlite3_exec(file.connection, "PRAGMA page_size = 4096; BEGIN", NULL, NULL, NULL)))
        check(&file, sqlite3_exec(file.connection, schema, NULL, NULL, NULL));
    return file;
}

void sqlite_file_close(struct sqlite_file *file)
{
    sqlite3_close_v2(file->connection);
    if (file->bytes)
        g_string_free(file->bytes, TRUE);
}

sqlite3_stmt *sqlite_file_prepare(struct sqlite_file *file, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!file->failed)
        check(file, sqlite3_prepare_v2(file->connection, sql, -1, &statement, NULL));
    return statement;
}

bool sqlite_file_step(struct sqlite_file *file, sqlite3_stmt *statement)
{
    int status = file->failed ? SQLITE_DONE : sqlite3_step(statement);
    if (check(file, status) && status == SQLITE_DONE)
        check(file, sqlite3_reset(statement));
    return status == SQLITE_ROW;
}

int64_t sqlite_file_number(struct sqlite_file *file, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = sqlite_file_prepare(file, sql);
    return sqlite_file_step(file, statement) ? sqlite3_column_int64(statement, 0) : 0;
}

const char *sqlite_file_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

GBytes *sqlite_file_bytes(struct sqlite_file *file)
{
    if (file->failed || !check(file, sqlite3_exec(file->connection, "COMMIT", NULL, NULL, NULL)))
        return NULL;
    sqlite3_int64 size = 0;
    unsigned char *bytes = sqlite3_serialize(file->connection, "main", &size, 0);
    if (!bytes)
        shoal_error_set(file->error, "%s is too large for SQLite to hold in one piece, at %lld bytes", file->name,
                        size);
    return bytes ? g_bytes_new_with_free_func(bytes, (gsize)size, sqlite3_free, bytes) : NULL;
}
