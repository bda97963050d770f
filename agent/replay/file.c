#include "agent/replay/file.h"

#include "agent/replay/csv.h"
#include "agent/replay/kernel_tuner.h"
#include "core/error.h"
#include "core/input.h"

static bool read_all(struct input *input, GString *text, struct shoal_error *error)
{
    char block[INPUT_BLOCK_BYTES];
    size_t size = 0;
    while (input_read(input, block, &size, error)) {
        if (size == 0)
            return true;
        g_string_append_len(text, block, (gssize)size);
    }
    return false;
}

static bool read_text(const char *name, const GString *text, struct recording *recording, struct shoal_error *error)
{
    struct scanner scanner = {.name = name, .start = text->str, .at = text->str};
    if (g_str_has_prefix(text->str, "\xff\xfe") || g_str_has_prefix(text->str, "\xfe\xff"))
        return shoal_fail(error, "%s is UTF-16: save it as UTF-8", name);
    if (!g_utf8_validate_len(text->str, text->len, &scanner.at))
        return scanner_fail(&scanner, error, "this is not UTF-8 text");
    scanner.at = text->str + (g_str_has_prefix(text->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    bool is_json = scanner.at[strspn(scanner.at, " \t\r\n")] == '{';
    return (is_json ? kernel_tuner_read : csv_read)(&scanner, recording, error) &&
           (recording_finish(recording, error) || fail_within(error, "%s", name));
}

struct recording *file_read_recording(const char *path, struct shoal_error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct recording *recording = recording_new();
    struct input *input = input_open(path, error);
    if (!input || !read_all(input, text, error) || !read_text(input_name(input), text, recording, error))
        g_clear_pointer(&recording, recording_free);
    input_close(input);
    return recording;
}
