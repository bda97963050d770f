#include "coordinator/input/line.h"

#include "coordinator/input/driver_flags.h"
#include "coordinator/input/words.h"
#include "core/conv.h"
#include "core/marks.h"
#include "core/problem.h"

#include <string.h>

static const char two_commands[] = "the line holds parts of two commands";

static bool is_verb(const char *word)
{
    return driver_verb_type(word) != SHOAL_NO_TYPE;
}

static bool is_flag(const char *word)
{
    return driver_flag_find(word) >= 0;
}

static bool ends_prefix(const char *word)
{
    return marks_ends_prefix(word, strlen(word));
}

static int count_containing(char *const *words, int count, const char *text)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        found += strstr(words[i], text) != NULL;
    return found;
}

/* Whether they hold a convolution's verb, or its mode "conv", and then a flag. */
static bool has_command(char *const *words, int count)
{
    for (int i = 0; i + 1 < count; i++)
        if (is_verb(words[i]) && is_flag(words[i + 1]))
            return true;
    return false;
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

/* `words` follow the verb. They may ask for help, or make the line a title such as "MIOpenDriver conv commands". */
static bool gives_no_problem(char *const *words, int count)
{
    if (count == 1 && g_strv_contains((const char *const[]){"-h", "-?", "--help", "--version", NULL}, words[0]))
        return true;
    for (int i = 0; i < count; i++)
        if (is_flag(words[i]))
            return false;
    return count > 0 && g_ascii_isalpha(words[0][0]) && g_ascii_isalpha(words[0][1]);
}

static bool is_redirection(const char *word)
{
    word += *word == '1' || *word == '2' || *word == '&';
    return *word == '<' || *word == '>';
}

static bool is_separator(const char *word)
{
    return (*word == '|' || *word == '&' || *word == ';') && !is_redirection(word);
}

/* How many words there are before a shell's pipe, redirection or separator. */
static int before_shell_syntax(char *const *words, int count)
{
    for (int i = 0; i < count; i++)
        if (is_separator(words[i]) || is_redirection(words[i]))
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
    int drivers = 0;
    for (int i = 0; i < count; i++)
        drivers += driver_is_program(words[i]);
    int log_heads = count_containing(words, head, "[LogCmd");
    bool logged = log_heads > 0 || count_containing(words, head, "MIOpen(") > 0 ||
                  count_containing(words, head, "miopenConvolution") > 0;
    if (drivers > 1 || log_heads > 1 || count_problem_flags(words, head) >= DRIVER_TELLING_FLAGS)
        return broken(two_commands, error);
    if (!logged && gives_no_problem(words + first, count - first))
        return (struct line){.kind = LINE_NOISE};
    if (type == SHOAL_NO_TYPE)
        return broken("the line has flags and no verb: if it is not cut off, give one, as in --verb conv", error);
    /* MIOpen logs no shell syntax, so there it is another writer's text, and the command may be cut. */
    int end = logged ? count : first + before_shell_syntax(words + first, count - first);
    if (has_command(words + end, count - end))
        return broken(two_commands, error);
    for (int i = end; i < count && !is_separator(words[i]); i++)
        if (is_flag(words[i]))
            return broken("a flag follows a redirection: put that at the end", error);
    return (struct line){.kind = LINE_COMMAND, .command = {type, words + first, end - first, logged}};
}

/* `at` is where the other operation's verb is. */
static struct line other_operation(char *const *words, int count, int at, struct shoal_error *error)
{
    return has_command(words + at, count - at) ? broken(two_commands, error)
                                               : (struct line){.kind = LINE_OTHER_OPERATION};
}

/* They tell a convolution from an operation that is not known here. */
static bool has_channel_flags(char *const *words, int count)
{
    bool in = false;
    bool out = false;
    for (int i = 0; i < count; i++) {
        in = in || driver_flag_find(words[i]) == FLAG_IN_CHANNELS;
        out = out || driver_flag_find(words[i]) == FLAG_OUT_CHANNELS;
    }
    return in && out;
}

static struct line after_driver(char *const *words, int count, int driver, const struct line_context *context,
                                struct shoal_error *error)
{
    const char *verb = driver + 1 < count ? words[driver + 1] : "";
    if (is_verb(verb))
        return command_at(words, count, driver, driver + 2, driver_verb_type(verb), error);
    if (is_flag(verb))
        return command_at(words, count, driver, driver + 1, context->verb, error);
    bool has_flags = driver + 2 < count && words[driver + 2][0] == '-';
    bool is_title = g_ascii_strncasecmp(verb, "convolution", strlen("convolution")) == 0 || driver + 2 < count;
    if ((g_ascii_strncasecmp(verb, "conv", strlen("conv")) == 0 && (has_flags || !is_title)) ||
        (has_flags && !driver_is_other_verb(verb) && has_channel_flags(words + driver, count - driver))) {
        shoal_error_set(error, "unknown verb %.40s: write conv, convfp16, convbfp16, convint8, convfp8 or convbfp8",
                        verb);
        return (struct line){.kind = LINE_BROKEN};
    }
    if (count_problem_flags(words, driver) >= DRIVER_TELLING_FLAGS)
        return broken(two_commands, error);
    if (has_flags || driver_is_other_verb(verb))
        return other_operation(words, count, driver, error);
    /* As in "DRIVER=bin/MIOpenDriver $DRIVER conv -n 8". */
    for (int i = driver + 1; i + 1 < count; i++)
        if (has_command(words + i, 2))
            return command_at(words, count, i, i + 1, driver_verb_type(words[i]), error);
    return (struct line){.kind = LINE_NOISE};
}

/* Where the program is, or -1. Of several, the one that runs a convolution. */
static int find_driver(char *const *words, int count)
{
    int found = -1;
    for (int i = 0; i < count; i++)
        if (driver_is_program(words[i]) && (found < 0 || (i + 1 < count && is_verb(words[i + 1]))))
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
    return numbers > 0 && ((g_ascii_isdigit(word[0]) && dashes >= 3 && memchr(word, 'x', numbers)) ||
                           strstr(word, "-NCHW-") || strstr(word, "-NHWC-") || strstr(word, "-NCDHW-"));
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

/* MIOpen's messages and other text name keys too, so behind a prefix only what is written as in a list counts. */
static struct line as_key(char *const *words, int count, const struct line_context *context, struct shoal_error *error)
{
    struct line line = {.kind = LINE_KEY};
    int at = 0;
    while (at < count && !(line.description = description_of(words[at], context)))
        at++;
    if (at == count)
        return (struct line){.kind = LINE_NOISE};
    line.key = words[at];
    line.spans = words + at + 1;
    line.span_count = strchr(line.key, '=') ? 0 : count - at - 1;
    bool alone = line.span_count == 0 || strchr(line.spans[0], '=');
    int number = 0;
    if (at > 0 && !(at == 1 && word_integer(words[0], &number)) &&
        (!alone || !ends_prefix(words[at - 1]) || count_containing(words, at, "MIOpen(") > 0))
        return (struct line){.kind = LINE_NOISE};
    return alone ? line : broken("a key must stand alone on its line, or with ranges such as batch=1:256", error);
}

/* Every convolution that MIOpen logs has this near its end. */
static bool has_logged_end(char *const *words, int count)
{
    for (int i = 0; i + 3 < count; i++)
        if (g_str_equal(words[i], "-F") && g_str_equal(words[i + 2], "-t") && g_str_equal(words[i + 3], "1"))
            return true;
    return false;
}

static struct line without_driver(char *const *words, int count, const struct line_context *context,
                                  struct shoal_error *error)
{
    int at = 0;
    for (; at < count && !is_flag(words[at]); at++) {
        bool before_dash = at + 1 < count && words[at + 1][0] == '-';
        if (is_verb(words[at]) && (count == 1 || (before_dash && (at == 0 || is_flag(words[at + 1])))))
            return command_at(words, count, at, at + 1, driver_verb_type(words[at]), error);
        if (before_dash && driver_is_other_verb(words[at]))
            return other_operation(words, count, at, error);
    }
    /* Unasked, a line counts as bare flags only if its words pair up, or there are telling many. */
    if (at == 0 && (context->verb != SHOAL_NO_TYPE || count % 2 == 0))
        return command_at(words, count, 0, 0, context->verb, error);
    if (count_problem_flags(words, count) < DRIVER_TELLING_FLAGS && !has_logged_end(words, count))
        return as_key(words, count, context, error);
    int first = words[0][0] == '-' ? 0 : at;
    if (first == 0 || ends_prefix(words[first - 1]))
        return command_at(words, count, first, first, context->verb, error);
    shoal_error_set(error, "the line is cut off: it has a convolution's flags, and begins with \"%.40s\", not a verb",
                    words[0]);
    return (struct line){.kind = LINE_BROKEN};
}

struct line line_classify(char *const *words, int count, const struct line_context *context, struct shoal_error *error)
{
    if (count == 0)
        return (struct line){.kind = LINE_BLANK};
    int driver = find_driver(words, count);
    struct line line =
        driver >= 0 ? after_driver(words, count, driver, context, error) : without_driver(words, count, context, error);
    bool passed_over = line.kind == LINE_NOISE || line.kind == LINE_OTHER_OPERATION;
    if (passed_over && (count_containing(words, count, "[LogCmdConvolution]") > 0 ||
                        count_containing(words, count, "[LogCmdFindConvolution]") > 0))
        return broken("the line is cut off: MIOpen began to log a convolution, and no command follows", error);
    return line;
}

bool line_can_continue(char *const *words, int count, const struct line_context *context)
{
    struct shoal_error cause;
    enum line_kind kind = line_classify(words, count, context, &cause).kind;
    return kind != LINE_BLANK && (kind != LINE_NOISE || driver_is_program(words[count - 1]));
}

int line_prefix_length(char *const *words, int count)
{
    int at = 0;
    while (at < count && !is_flag(words[at]) && !is_verb(words[at]))
        at++;
    return at > 0 && at < count && ends_prefix(words[at - 1]) ? at : 0;
}
