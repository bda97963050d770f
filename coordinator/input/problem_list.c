#include "coordinator/input/problem_list.h"

#include "coordinator/input/driver_flags.h"
#include "coordinator/input/line.h"
#include "coordinator/input/lines.h"
#include "coordinator/input/words.h"
#include "core/conv.h"
#include "core/log.h"
#include "core/plural.h"
#include "perfdb/file_name.h"
#include "perfdb/miopen_names.h"

enum {
    MOST_PROBLEMS = 3000000,
    MOST_BROKEN_SHOWN = 100, /* past this many, broken lines are only counted */
    COUNT_WIDTH = 7,         /* to which `uniq -c` pads */
    MOST_COUNT_DIGITS = 15,
};

#define EXPECTED                                                                                                       \
    "expected MIOpenDriver conv commands, a log written with MIOPEN_ENABLE_LOGGING_CMD=1, find keys, reorder:KEY, or " \
    "OPERATOR:KEY with its --plugin"

/* JSON holds it exactly, and a count can be added to it. */
#define MOST_OCCURRENCES ((int64_t)1 << 53)

/* Of the file that is being read. */
struct list {
    const char *name;
    bool is_find_db;
    const char *target; /* interned, if its problems are for one only */
    long irregular;     /* keys of a find-db that describe no problem */
    bool counted;       /* some problem has a padded count, so it is from `uniq -c` */
    GHashTable *unsure; /* by problem, the int64_t that it gains if the file proves to be counted */

    /* Of the current line. */
    long line_number;
    int64_t count, unsure_count;
    bool padded;
};

struct reader {
    const struct input_options *options;
    struct line_context context;
    GPtrArray *problems;
    GHashTable *by_key;
    long lines[LINE_KINDS];
    bool told_of_layout, counted;
    struct list list;
};

static void add_occurrences(int64_t *sum, int64_t more)
{
    *sum = MIN(*sum + more, MOST_OCCURRENCES);
}

static void count_problem(struct list *list, struct listed_problem *listed)
{
    add_occurrences(&listed->occurrences, list->count);
    list->counted = list->counted || list->padded;
    if (list->unsure_count == 0)
        return;
    int64_t *gain = g_hash_table_lookup(list->unsure, listed);
    if (!gain)
        g_hash_table_insert(list->unsure, listed, gain = g_new0(int64_t, 1));
    add_occurrences(gain, list->unsure_count - list->count);
}

static void add_unsure(void *listed, void *gain, void *data G_GNUC_UNUSED)
{
    add_occurrences(&((struct listed_problem *)listed)->occurrences, *(int64_t *)gain);
}

static struct listed_problem *add_problem(struct reader *reader, const struct problem *problem, bool logged)
{
    const char *target = reader->list.target;
    struct listed_problem *fresh = listed_new(problem);
    struct listed_problem *listed = g_hash_table_lookup(reader->by_key, fresh->key);
    if (listed) {
        listed_free(fresh);
    } else {
        listed = fresh;
        g_ptr_array_add(reader->problems, listed);
        g_hash_table_insert(reader->by_key, listed->key, listed);
    }
    /* That a problem is shipped for another target too does not make it more frequent. */
    bool new_target = target && (listed->occurrences == 0 || !listed_is_for(listed, target));
    if (new_target)
        listed->targets = g_slist_prepend(listed->targets, (char *)target);
    else if (!target)
        g_clear_pointer(&listed->targets, g_slist_free);
    if (!new_target || listed->occurrences == 0)
        count_problem(&reader->list, listed);
    listed->logged = listed->logged || logged;
    return listed;
}

/* Lists the points that are tuned first, or none if the problem does not exist at one of them. */
static bool add_range(struct reader *reader, struct range *range, bool logged, struct shoal_error *error)
{
    if (!overrides_apply_to_range(&reader->options->overrides, range, error))
        return false;
    int count = range_grid_count(range);
    g_autofree struct problem *points = g_new(struct problem, (size_t)count);
    for (int number = 0; number < count; number++) {
        int places[RANGE_MOST_SPANS];
        int64_t sizes[RANGE_MOST_SPANS];
        range_grid_point(range, number, places, sizes);
        if (!range_problem_at(range, sizes, &points[number], error))
            return false;
    }
    struct listed_problem *largest = NULL;
    for (int number = 0; number < count; number++)
        largest = add_problem(reader, &points[number], logged);
    return count <= 1 || listed_add_range(largest, range, error);
}

static bool add_command(struct reader *reader, const struct line *line, struct shoal_error *error)
{
    struct command_problems problems;
    if (!command_read(&line->command, &reader->options->overrides, &problems, error))
        return false;
    if (problems.spread_layout && !reader->told_of_layout) {
        log_info("%s:%ld: in MITuna's form a lone layout flag sets the layout of all three tensors, here and below",
                 reader->list.name, reader->list.line_number);
        reader->told_of_layout = true;
    }
    for (int i = 0; i < problems.count; i++) {
        struct range range = {.largest.description = &conv_description};
        memcpy(range.largest.data, &problems.items[i], sizeof problems.items[i]);
        for (int span = 0; span < problems.span_count; span++)
            if (!range_add_span(&range, problems.dimensions[span], &problems.spans[span], error))
                return false;
        if (!add_range(reader, &range, line->command.logged, error))
            return false;
    }
    return true;
}

static bool add_key(struct reader *reader, const struct line *line, struct shoal_error *error)
{
    bool is_conv = line->description == &conv_description;
    g_autofree char *key = g_strndup(line->key, strcspn(line->key, is_conv ? "=" : ""));
    struct range range;
    if (!problem_read(line->description, key, &range.largest, error)) {
        bool irregular = reader->list.is_find_db && miopen_key_direction(key);
        if (irregular && reader->list.irregular++ == 0)
            log_warning("%s:%ld: %s", reader->list.name, reader->list.line_number, error->text);
        return irregular;
    }
    g_autoptr(GString) spans = g_string_new(NULL);
    for (int i = 0; i < line->span_count; i++)
        g_string_append_printf(spans, " %s", line->spans[i]);
    return range_read_spans(spans->str, &range, error) &&
           (!is_conv ||
            overrides_apply(&reader->options->overrides, (struct shoal_conv *)(void *)range.largest.data, error)) &&
           add_range(reader, &range, false, error);
}

static void take_line(struct reader *reader, const GPtrArray *words, bool cut_off)
{
    struct shoal_error cause;
    struct line line = line_classify((char *const *)words->pdata, (int)words->len, &reader->context, &cause);
    if (cut_off && line.kind != LINE_OTHER_OPERATION) {
        shoal_error_set(&cause, "the line is cut off: the file ends after its backslash");
        line.kind = LINE_BROKEN;
    }
    if ((line.kind == LINE_COMMAND && !add_command(reader, &line, &cause)) ||
        (line.kind == LINE_KEY && !add_key(reader, &line, &cause)))
        line.kind = LINE_BROKEN;
    bool skipping = reader->options->skip_bad;
    if (reader->lines[line.kind]++ < (skipping ? G_MAXLONG : MOST_BROKEN_SHOWN) && line.kind == LINE_BROKEN)
        log_write(skipping ? LOG_WARNING : LOG_ERROR, "%s:%ld: %s", reader->list.name, reader->list.line_number,
                  cause.text);
}

/* Gives the rest of the line. `uniq -c` pads its count and puts a space after it, as line numbers and process ids do
 * not. One of a million or more has no padding, so it looks like a thread's id, and only the other lines can tell.
 * The shell's `history` pads to another width, and puts two spaces. A count lasts past a progress bar's returns. */
static const char *take_count(struct list *list, const char *text, bool after_return)
{
    const char *number = text + strspn(text, " ");
    size_t digits = strspn(number, G_CSET_DIGITS);
    bool padded = number > text;
    bool counted = digits >= (padded ? 1 : COUNT_WIDTH) && digits <= MOST_COUNT_DIGITS && number[digits] == ' ' &&
                   *number != '0' && (number[digits + 1] != ' ' || number + digits - text >= COUNT_WIDTH);
    if (counted || !after_return) {
        list->count = 1;
        list->unsure_count = 0;
        list->padded = false;
    }
    if (!counted)
        return text;
    *(padded ? &list->count : &list->unsure_count) = g_ascii_strtoll(number, NULL, 10);
    list->padded = padded;
    return number + digits;
}

/* Drops a final backslash, and says whether there was one. */
static bool take_backslash(GPtrArray *words)
{
    char *last = words->len > 0 ? words->pdata[words->len - 1] : NULL;
    if (!last || !g_str_has_suffix(last, "\\"))
        return false;
    last[strlen(last) - 1] = '\0';
    if (*last == '\0')
        g_ptr_array_set_size(words, (gint)words->len - 1);
    return true;
}

/* Adds the lines that go on with `words`, which were `length` bytes. */
static bool join_lines(const struct list *list, struct lines *lines, GPtrArray *words, size_t length, bool *cut_off,
                       struct shoal_error *error)
{
    const char *text = NULL;
    long number = 0;
    for (bool more = true; more;) {
        if (!lines_next(lines, &text, &number, error))
            return false;
        if ((*cut_off = !text))
            return true;
        if ((length += strlen(text)) > INPUT_MOST_LINE_BYTES)
            return input_refuse_line(list->name, list->line_number, error);
        guint before = words->len;
        words_split(text, words);
        more = words->len > before && take_backslash(words);
        if (driver_flag_find(words->pdata[before - 1]) < 0) /* else the line begins with that flag's value */
            g_ptr_array_remove_range(
                words, before, (guint)line_prefix_length((char **)words->pdata + before, (int)(words->len - before)));
    }
    return true;
}

static bool read_lines(struct reader *reader, struct lines *lines, struct shoal_error *error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    struct list *list = &reader->list;
    const char *text = NULL;
    for (long previous = 0; lines_next(lines, &text, &list->line_number, error); previous = list->line_number) {
        if (!text)
            return true;
        bool cut_off = false;
        g_ptr_array_set_size(words, 0);
        words_split(take_count(list, text, list->line_number == previous), words);
        if (take_backslash(words) && line_can_continue((char **)words->pdata, (int)words->len, &reader->context) &&
            !join_lines(list, lines, words, strlen(text), &cut_off, error))
            return false;
        take_line(reader, words, cut_off);
        if (reader->problems->len > MOST_PROBLEMS)
            return shoal_fail(error, "%s:%ld: there are more than %d distinct problems, the limit for one campaign",
                              list->name, list->line_number, MOST_PROBLEMS);
    }
    return false;
}

static bool read_name(struct list *list, const char *path, bool all_targets, struct shoal_error *error)
{
    struct file_name name;
    bool is_database = file_name_read(path, &name, error) && name.format != FILE_CSV;
    list->is_find_db = is_database && name.format == FILE_FIND_DB;
    list->target = list->is_find_db && *name.target && !all_targets ? g_intern_string(name.target) : NULL;
    if (!is_database || list->is_find_db)
        return true;
    return shoal_fail(error, "%s is no problem list: of the databases only a find-db is one%s", path,
                      name.format == FILE_SHOAL ? ", which shoal db convert can write"
                                                : ", since only its keys give the whole problem");
}

static long used_lines(const struct reader *reader)
{
    return reader->lines[LINE_COMMAND] + reader->lines[LINE_KEY];
}

/* With `alone` there is no other file, and the conclusion speaks for this one. */
static bool read_file(struct reader *reader, const char *path, bool alone, struct shoal_error *error)
{
    g_autoptr(GHashTable) unsure = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct list *list = &reader->list;
    *list = (struct list){.name = input_name(path), .unsure = unsure};
    long before = used_lines(reader) + reader->lines[LINE_BROKEN];
    struct lines *lines = read_name(list, path, reader->options->all_targets, error) ? lines_open(path, error) : NULL;
    bool read = lines && read_lines(reader, lines, error);
    lines_close(lines);
    if (!read)
        return false;
    if (list->counted)
        g_hash_table_foreach(unsure, add_unsure, NULL);
    reader->counted = reader->counted || list->counted;
    if (list->irregular > 0)
        log_warning("%s: passed over such keys, which describe no problem and which MIOpen never looks up: %ld", path,
                    list->irregular);
    if (alone || used_lines(reader) + reader->lines[LINE_BROKEN] > before)
        return true;
    if (!reader->options->skip_bad)
        return shoal_fail(error, "found no problem in %s: " EXPECTED "; --skip-bad passes over such a file",
                          list->name);
    log_warning("found no problem in %s", list->name);
    return true;
}

static bool conclude(const struct reader *reader, struct shoal_error *error)
{
    const long *lines = reader->lines;
    long broken = lines[LINE_BROKEN];
    long used = used_lines(reader);
    if (broken > 0 && !reader->options->skip_bad)
        return shoal_fail(error, "%ld broken line%s, so nothing was done; --skip-bad passes over such lines", broken,
                          plural(broken));
    g_autofree char *passed =
        g_strdup_printf("passed over: %ld of other operations, %ld of other text, %ld blank or comment, %ld broken",
                        lines[LINE_OTHER_OPERATION], lines[LINE_NOISE], lines[LINE_BLANK], broken);
    if (reader->problems->len == 0)
        return shoal_fail(error, "found no problem: " EXPECTED " (lines %s)", passed);
    log_info("%u distinct problem%s in %ld line%s%s; lines %s", reader->problems->len, plural(reader->problems->len),
             used, plural(used), reader->counted ? ", weighted by the counts in front" : "", passed);
    return true;
}

GPtrArray *problem_list_read(char *const *paths, const struct input_options *options,
                             const struct shoal_description *const *descriptions, struct shoal_error *error)
{
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func((GDestroyNotify)listed_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    struct reader reader = {
        .options = options, .context = {options->verb, descriptions}, .problems = problems, .by_key = by_key};
    for (char *const *path = paths; *path; path++)
        if (!read_file(&reader, *path, !paths[1], error))
            return NULL;
    return conclude(&reader, error) ? g_steal_pointer(&problems) : NULL;
}
