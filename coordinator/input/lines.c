#include "coordinator/input/lines.h"

struct lines {
    struct input *input;
    bool ended, after_return;
    char block[INPUT_BLOCK_BYTES];
    size_t at, filled;
    GString *line;
    long line_feeds;
};

struct lines *lines_open(const char *path, struct shoal_error *error)
{
    struct input *input = input_open(path, error);
    if (!input)
        return NULL;
    struct lines *lines = g_new0(struct lines, 1);
    lines->input = input;
    lines->line = g_string_new(NULL);
    return lines;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    input_close(lines->input);
    g_string_free(lines->line, TRUE);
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
            if (!input_read(lines->input, lines->block, &lines->filled, error))
                return false;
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
        else if (lines->line->len < INPUT_MAX_LINE_BYTES)
            g_string_append_c(lines->line, byte ? byte : ' ');
        else
            return shoal_fail(error, "%s:%ld: the line is longer than %d bytes", lines_name(lines), *number,
                              INPUT_MAX_LINE_BYTES);
    }
    *line = lines->ended && lines->line->len == 0 ? NULL : lines->line->str;
    return true;
}

const char *lines_name(const struct lines *lines)
{
    return input_name(lines->input);
}
