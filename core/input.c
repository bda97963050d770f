#include "core/input.h"

#include "core/error.h"

#include <archive.h>
#include <fcntl.h>
#include <unistd.h>

struct input {
    char *name;
    int file;
    struct archive *archive;
    bool empty;
};

static bool fail_reading(const struct input *input, struct shoal_error *error)
{
    const char *cause = archive_error_string(input->archive);
    return shoal_fail(error, "cannot read %s: %s", input->name, cause ? cause : "it is damaged or cut short");
}

static bool start(struct input *input, const char *path, struct shoal_error *error)
{
    struct stat status;
    input->file = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (input->file < 0 || fstat(input->file, &status) != 0)
        return fail_errno(error, "cannot open %s", input->name);
    if (S_ISDIR(status.st_mode))
        return shoal_fail(error, "%s is a folder: give the files in it", input->name);
    struct archive_entry *entry = NULL;
    input->archive = archive_read_new();
    if (!input->archive)
        return fail_errno(error, "cannot read %s", input->name);
    if (archive_read_support_filter_all(input->archive) < ARCHIVE_WARN ||
        archive_read_support_format_raw(input->archive) != ARCHIVE_OK ||
        archive_read_support_format_empty(input->archive) != ARCHIVE_OK ||
        archive_read_open_fd(input->archive, input->file, INPUT_BLOCK_BYTES) != ARCHIVE_OK)
        return fail_reading(input, error);
    int header = archive_read_next_header(input->archive, &entry);
    input->empty = header == ARCHIVE_EOF;
    return input->empty || header == ARCHIVE_OK || fail_reading(input, error);
}

struct input *input_open(const char *path, struct shoal_error *error)
{
    struct input *input = g_new0(struct input, 1);
    input->name = g_strdup(g_str_equal(path, "-") ? "<stdin>" : path);
    if (!start(input, path, error))
        g_clear_pointer(&input, input_close);
    return input;
}

void input_close(struct input *input)
{
    if (!input)
        return;
    archive_read_free(input->archive);
    if (input->file >= 0)
        close(input->file);
    g_free(input->name);
    g_free(input);
}

bool input_read(struct input *input, char block[INPUT_BLOCK_BYTES], size_t *size, struct shoal_error *error)
{
    la_ssize_t filled = input->empty ? 0 : archive_read_data(input->archive, block, INPUT_BLOCK_BYTES);
    *size = (size_t)MAX(filled, 0);
    return filled >= 0 || fail_reading(input, error);
}

bool input_append(struct input *input, GString *bytes, size_t *size, struct shoal_error *error)
{
    size_t filled = bytes->len;
    bool read = input_read(input, g_string_set_size(bytes, filled + INPUT_BLOCK_BYTES)->str + filled, size, error);
    g_string_truncate(bytes, filled + *size);
    return read;
}

GString *input_read_all(const char *path, struct shoal_error *error)
{
    struct input *input = input_open(path, error);
    g_autoptr(GString) bytes = g_string_new(NULL);
    bool read = input != NULL;
    for (size_t size = 1; read && size > 0;)
        read = input_append(input, bytes, &size, error);
    input_close(input);
    return read ? g_steal_pointer(&bytes) : NULL;
}

const char *input_name(const struct input *input)
{
    return input->name;
}
