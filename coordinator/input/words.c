#include "coordinator/input/words.h"

#include <string.h>

/* The length of the blank or invisible mark at `text`, or 0. */
static size_t blank_length(const char *text)
{
    static const char *const marks[] = {"\xef\xbb\xbf" /* byte-order mark */, "\xc2\xa0" /* no-break space */,
                                        "\xe2\x80\xaf" /* narrow no-break space */,
                                        "\xe2\x80\x8b" /* zero-width space */};
    if ((unsigned char)*text < 0x80)
        return g_ascii_isspace(*text) || *text == '\x1a' ? 1 : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strncmp(text, marks[i], strlen(marks[i])) == 0)
            return strlen(marks[i]);
    return 0;
}

/* The length of the terminal's control sequence at `text`, or 0. */
static size_t colour_length(const char *text)
{
    if (text[0] != '\033' || text[1] != '[')
        return 0;
    size_t length = 2 + strspn(text + 2, "0123456789;:?");
    return length + (text[length] != '\0');
}

static void add_word(GString *word, GPtrArray *words)
{
    bool quoted = word->len >= 2 && strchr("\"'", word->str[0]) && word->str[word->len - 1] == word->str[0];
    if (word->len > 0)
        g_ptr_array_add(words, quoted ? g_strndup(word->str + 1, word->len - 2) : g_strdup(word->str));
    g_string_truncate(word, 0);
}

/* A log's prefix may hold a '#' too, as in "step #3" or a container build's "#12". */
static bool begins_comment(const char *text, bool first_word)
{
    return *text == '#' && !(g_ascii_isdigit(text[1]) && strstr(text, "MIOpen")) &&
           (first_word || !strstr(text, "MIOpen("));
}

int words_count_in_front(const char *line)
{
    const char *number = line + strspn(line, " ");
    size_t digits = strspn(number, G_CSET_DIGITS);
    return number > line && digits > 0 && digits < 7 && number[digits] == ' ' ? (int)strtol(number, NULL, 10) : 0;
}

void words_split(const char *line, GPtrArray *words)
{
    const guint before = words->len;
    g_autoptr(GString) word = g_string_new(NULL);
    while (*line && !(word->len == 0 && begins_comment(line, words->len == before))) {
        size_t skipped = blank_length(line);
        if (skipped > 0)
            add_word(word, words);
        else if ((skipped = colour_length(line)) == 0)
            g_string_append_c(word, *line++);
        line += skipped;
    }
    add_word(word, words);
}

bool word_integer(const char *word, int *value)
{
    size_t sign = *word == '+' || *word == '-';
    size_t digits = strspn(word + sign, G_CSET_DIGITS);
    const char *rest = word + sign + digits;
    /* Not "1.000", which is a thousand in much of the world. */
    if (digits == 0 || !(*rest == '\0' || g_str_equal(rest, ".") || g_str_equal(rest, ".0")))
        return false;
    gint64 number = g_ascii_strtoll(word, NULL, 10);
    *value = (int)CLAMP(number, G_MININT, G_MAXINT);
    return true;
}
