#include "coordinator/input/line.h"

#include "coordinator/input/driver_flags.h"
#include "coordinator/input/words.h"
#include "core/conv.h"
#include "core/problem.h"

#include <string.h>

/* So many of a convolution's flags, each with a number, are no coincidence in another program's line. */
enum {
    TELLING_FLAGS = 4
};

static bool is_driver(const char *word)
{
    size_t length = strlen(word);
    length -= length > 0 && strchr("\"'", word[length - 1]); /* the end of a quoted path with a blank in it */
    length -= length >= 4 && strncmp(word + length - 4, ".exe", 4) == 0 ? 4 : 0;
    return length >= 12 && strncmp(word + length - 12, "MIOpenDriver", 12) == 0;
}

static int count_problem_flags(char *const *words, int count)
{
    int found = 0;
    for (int i = 0; i + 1 < count; i++) {
        int flag = driver_flag_find(words[i]);
        int number = 0;
        found += flag >= 0 && flag < FLAG_OTHERS && word_integer(words[i + 1], &number);
    }
    return found;
}

static bool asks_for_help(char *const *words, int count)
{
    return count == 1 && g_strv_contains((const char *const[]){"-h", "-?", "--help", "--version", NULL}, words[0]);
}

/* How many words there are before a shell's pipe, redirection or separator. */
static int before_shell_syntax(char *const *words, int count)
{
    for (int i = 0; i < count; i++)
        if (words[i][0] && (strchr("|&;<>", words[i][0]) || (strchr("12", words[i][0]) && words[i][1] == '>')))
            return i;
    return count;
}

static struct line broken(const char *cause, struct shoal_error *error)
{
    shoal_error_set(error, "%s", cause);
    return (struct line){.kind = LINE_BROKEN};
}

/* The command begins at `head`, with the program or the verb, and its flags at `first`. */
static struct line command_at(char *const *words, int count, int head, int first, enum shoal_type type,
                              struct shoal_error *error)
{
    struct line line = {.kind = LINE_COMMAND};
    int drivers = 0;
    for (int i = 0; i < count; i++) {
        drivers += is_driver(words[i]);
        line.command.logged |= i < head && (strstr(words[i], "MIOpen(") || strstr(words[i], "[LogCmd") ||
                                            g_str_has_prefix(words[i], "miopenConvolution"));
    }
    if (drivers > 1 || count_problem_flags(words, head) >= TELLING_FLAGS)
        return broken("the line holds parts of two commands", error);
    if (asks_for_help(words + first, count - first))
        return (struct line){.kind = LINE_NOISE};
    if (type == SHOAL_NO_TYPE)
        return broken("the line has flags and no verb: give one for such lines, as in --verb conv", error);
    line.command.type = type;
    line.command.words = words + first;
    /* MIOpen logs no shell syntax, so there it is another writer's text, and the command may be cut. */
    int end = line.command.logged ? count : first + before_shell_syntax(words + first, count - first);
    for (int i = end; i + 1 < count; i++)
        if (driver_verb_type(words[i]) != SHOAL_NO_TYPE && driver_flag_find(words[i + 1]) >= 0)
            return broken("the line holds parts of two commands", error);
    line.command.word_count = end - first;
    return line;
}

static struct line after_driver(char *const *words, int count, int driver, const struct line_context *context,
                                struct shoal_error *error)
{
    if (driver + 1 == count)
        return count_problem_flags(words, count) >= TELLING_FLAGS
                   ? broken("the line holds parts of two commands", error)
                   : (struct line){.kind = LINE_NOISE};
    const char *verb = words[driver + 1];
    if (driver_verb_type(verb) != SHOAL_NO_TYPE)
        return command_at(words, count, driver, driver + 2, driver_verb_type(verb), error);
    if (driver_flag_find(verb) >= 0)
        return command_at(words, count, driver, driver + 1, context->verb, error);
    bool has_flags = driver + 2 < count && words[driver + 2][0] == '-';
    if (g_ascii_strncasecmp(verb, "conv", 4) == 0 && (has_flags || driver + 2 == count)) {
        shoal_error_set(error, "unknown verb %.40s: write conv, convfp16, convbfp16, convint8, convfp8 or convbfp8",
                        verb);
        return (struct line){.kind = LINE_BROKEN};
    }
    if (count_problem_flags(words, driver) >= TELLING_FLAGS)
        return broken("the line holds parts of two commands", error);
    return (struct line){.kind = has_flags || driver_is_other_verb(verb) ? LINE_OTHER_OPERATION : LINE_NOISE};
}

/* Where the program is, or -1. Of several, the one that runs a convolution. */
static int find_driver(char *const *words, int count)
{
    int found = -1;
    for (int i = 0; i < count; i++)
        if (is_driver(words[i]) && (found < 0 || (i + 1 < count && driver_verb_type(words[i + 1]) != SHOAL_NO_TYPE)))
            found = i;
    return found;
}

/* It has a find key's numbers and then a filter size, or its layout. A date has neither. */
static bool resembles_find_key(const char *word)
{
    size_t numbers = strspn(word, G_CSET_DIGITS "-x");
    int dashes = 0;
    for (size_t i = 0; i < numbers && word[i] != 'x'; i++)
        dashes += word[i] == '-';
    return g_ascii_isdigit(word[0]) && ((dashes >= 3 && memchr(word, 'x', numbers)) || strstr(word, "-NCHW-") ||
                                        strstr(word, "-NHWC-") || strstr(word, "-NCDHW-"));
}

static const struct shoal_description *description_of(const char *word, const struct line_context *context)
{
    if (resembles_find_key(word) || (g_str_has_prefix(word, "conv:") && resembles_find_key(word + strlen("conv:"))))
        return &conv_description;
    for (const struct shoal_description *const *description = context->descriptions; *description; description++)
        if (*description != &conv_description && problem_belongs(*description, word) && !g_str_has_suffix(word, ":"))
            return *description;
    return NULL;
}

static struct line as_key(char *const *words, int count, const struct line_context *context, struct shoal_error *error)
{
    struct line line = {.kind = LINE_KEY};
    int number = 0;
    int at = count > 1 && word_integer(words[0], &number) ? 1 : 0;
    line.key = words[at];
    line.description = description_of(line.key, context);
    if (!line.description)
        return (struct line){.kind = LINE_NOISE};
    line.spans = words + at + 1;
    line.span_count = strchr(line.key, '=') ? 0 : count - at - 1;
    if (line.span_count > 0 && !strchr(line.spans[0], '='))
        return broken("a key must stand alone on its line, or with ranges such as batch=1:256", error);
    return line;
}

static struct line without_driver(char *const *words, int count, const struct line_context *context,
                                  struct shoal_error *error)
{
    for (int i = 0; i < count; i++) {
        bool before_flag = i + 1 < count && driver_flag_find(words[i + 1]) >= 0;
        if (driver_flag_find(words[i]) >= 0) {
            /* Unasked, a line counts as bare flags only if its words pair up, or there are telling many. */
            if (i == 0 && (context->verb != SHOAL_NO_TYPE || count % 2 == 0))
                return command_at(words, count, 0, 0, context->verb, error);
            break;
        }
        if (driver_verb_type(words[i]) != SHOAL_NO_TYPE &&
            (before_flag || count == 1 || (i == 0 && words[1][0] == '-')))
            return command_at(words, count, i, i + 1, driver_verb_type(words[i]), error);
        if (driver_is_other_verb(words[i]) && i + 1 < count && words[i + 1][0] == '-')
            return (struct line){.kind = LINE_OTHER_OPERATION};
    }
    if (count_problem_flags(words, count) < TELLING_FLAGS)
        return as_key(words, count, context, error);
    if (words[0][0] == '-')
        return command_at(words, count, 0, 0, context->verb, error);
    shoal_error_set(error, "the line is cut off: it has a convolution's flags, and begins with \"%.40s\", not a verb",
                    words[0]);
    return (struct line){.kind = LINE_BROKEN};
}

struct line line_classify(char *const *words, int count, const struct line_context *context, struct shoal_error *error)
{
    if (count == 0)
        return (struct line){.kind = LINE_BLANK};
    int driver = find_driver(words, count);
    return driver >= 0 ? after_driver(words, count, driver, context, error)
                       : without_driver(words, count, context, error);
}
