#include "coordinator/input/lines.h"

#include "core/error.h"

#include <archive.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 1 << 16
};

struct lines {
    char *name;
    int file;
    struct archive *archive;
    bool ended, after_return;
    char block[BLOCK_BYTES];
    la_ssize_t at, filled;
    GString *line;
    long line_feeds;
};

static bool fail_reading(const struct lines *lines, struct shoal_error *error)
{
    const char *cause = archive_error_string(lines->archive);
    return shoal_fail(error, "cannot read %s: %s", lines->name, cause ? cause : "it is damaged or cut short");
}

static bool start(struct lines *lines, const char *path, struct shoal_error *error)
{
    struct stat status;
    lines->file = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (lines->file < 0 || fstat(lines->file, &status) != 0)
        return fail_errno(error, "cannot open %s", lines->name);
    if (S_ISDIR(status.st_mode))
        return shoal_fail(error, "%s is a folder: give the files in it", lines->name);
    struct archive_entry *entry = NULL;
    lines->archive = archive_read_new();
    if (!lines->archive)
        return fail_errno(error, "cannot read %s", lines->name);
    if (archive_read_support_filter_all(lines->archive) < ARCHIVE_WARN ||
        archive_read_support_format_raw(lines->archive) != ARCHIVE_OK ||
        archive_read_support_format_empty(lines->archive) != ARCHIVE_OK ||
        archive_read_open_fd(lines->archive, lines->file, BLOCK_BYTES) != ARCHIVE_OK)
        return fail_reading(lines, error);
    int header = archive_read_next_header(lines->archive, &entry);
    lines->ended = header == ARCHIVE_EOF;
    return lines->ended || header == ARCHIVE_OK || fail_reading(lines, error);
}

struct lines *lines_open(const char *path, struct shoal_error *error)
{
    struct lines *lines = g_new0(struct lines, 1);
    lines->name = g_strdup(g_str_equal(path, "-") ? "<stdin>" : path);
    lines->line = g_string_new(NULL);
    if (!start(lines, path, error))
        g_clear_pointer(&lines, lines_close);
    return lines;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    archive_read_free(lines->archive);
    if (lines->file >= 0)
        close(lines->file);
    g_string_free(lines->line, TRUE);
    g_free(lines->name);
    g_free(lines);
}

/* A log that was truncated while it was written has runs of NUL bytes. They count as blanks. */
bool lines_next(struct lines *lines, const char **line, long *number, struct shoal_error *error)
{
    g_string_truncate(lines->line, 0);
    *number = lines->line_feeds + 1;
    while (!lines->ended) {
        if (lines->at == lines->filled) {
            lines->at = 0;
            lines->filled = archive_read_data(lines->archive, lines->block, sizeof lines->block);
            if (lines->filled < 0)
                return fail_reading(lines, error);
            lines->ended = lines->filled == 0;
            continue;
        }
        char byte = lines->block[lines->at++];
        bool second_half = byte == '\n' && lines->after_return;
        lines->after_return = byte == '\r';
        lines->line_feeds += byte == '\n';
        if (second_half)
            *number = lines->line_feeds + 1;
        else if (byte == '\n' || byte == '\r')
            break;
        else if (lines->line->len < MAX_LINE_BYTES)
            g_string_append_c(lines->line, byte ? byte : ' ');
        else
            return shoal_fail(error, "%s:%ld: the line is longer than %d bytes", lines->name, *number, MAX_LINE_BYTES);
    }
    *line = lines->ended && lines->line->len == 0 ? NULL : lines->line->str;
    return true;
}

const char *lines_name(const struct lines *lines)
{
    return lines->name;
}
