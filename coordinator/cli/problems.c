/* shoal problems */
#include "coordinator/cli/commands.h"
#include "coordinator/cli/output.h"
#include "coordinator/input/command_writer.h"
#include "core/conv.h"
#include "core/conv_key.h"
#include "core/log.h"

/* So that the output is a list with the same ranges. */
static char *range_lines(const GSList *ranges)
{
    GString *lines = g_string_new(NULL);
    for (; ranges; ranges = ranges->next) {
        char text[RANGE_TEXT_SIZE];
        range_write(ranges->data, true, text);
        g_string_append_printf(lines, "%s%s", text, ranges->next ? "\n" : "");
    }
    return g_string_free(lines, FALSE);
}

/* NULL when the format cannot express the problem. */
static char *line_for(const struct listed_problem *listed, enum listing listing, struct shoal_error *error)
{
    char key[SHOAL_KEY_SIZE];
    if (listing == LISTING_KEY)
        return listed->ranges ? range_lines(listed->ranges) : g_strdup(listed->key);
    if (listed->description != &conv_description) {
        shoal_error_set(error, "it is not a convolution");
        return NULL;
    }
    const struct problem problem = listed_unpack(listed);
    const struct shoal_conv *conv = (const struct shoal_conv *)(const void *)problem.data;
    if (listing == LISTING_COMMAND)
        return command_write(conv, error);
    conv_perf_key_write(conv, key, sizeof key);
    return g_strdup(key);
}

bool command_problems(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    if (options->listing == LISTING_JSON) {
        size_t printed = 0;
        for (guint i = 0; i < invocation->problems->len; i++)
            print_json_item(listed_json(invocation->problems->pdata[i]), &printed);
        print_json_end(printed);
        return true;
    }
    g_autoptr(GString) lines = g_string_new(NULL);
    int refused = 0;
    for (guint i = 0; i < invocation->problems->len; i++) {
        const struct listed_problem *listed = invocation->problems->pdata[i];
        g_autofree char *line = line_for(listed, options->listing, error);
        if (line) {
            g_string_append_printf(lines, "%s\n", line);
            continue;
        }
        refused++;
        log_write(options->skip_bad ? LOG_WARNING : LOG_ERROR, "no %s expresses %s exactly: %s",
                  options->listing_format, listed->key, error->text);
    }
    if (refused > 0 && !options->skip_bad)
        return shoal_fail(error, "%d of %u problems cannot be written so; --skip-bad leaves them out", refused,
                          invocation->problems->len);
    fputs(lines->str, stdout);
    return true;
}
