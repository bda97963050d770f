#include "coordinator/input/problem_list.h"

#include "coordinator/input/line.h"
#include "coordinator/input/lines.h"
#include "coordinator/input/words.h"
#include "core/conv.h"
#include "core/log.h"
#include "core/plural.h"
#include "perfdb/file_name.h"
#include "perfdb/miopen_names.h"

/* Past this many, broken lines are only counted. */
enum {
    MAX_BROKEN_SHOWN = 100
};

struct reader {
    const struct input_options *options;
    struct line_context context;
    GPtrArray *problems;
    GHashTable *by_key;
    long counts[LINE_KINDS];
    bool told_of_layout;
    const char *file;
    bool in_find_db;
    const char *target; /* interned, if the file's problems are for one only */
    long irregular;     /* keys of this find-db that describe no problem */
    long line_number;
    int count_in_front; /* of that line, or 0 */
    bool counted;
};

static struct listed_problem *add_problem(struct reader *reader, const struct problem *problem, bool logged)
{
    char key[SHOAL_KEY_SIZE];
    problem_key(problem, key);
    struct listed_problem *listed = g_hash_table_lookup(reader->by_key, key);
    if (!listed) {
        listed = listed_new(problem);
        g_ptr_array_add(reader->problems, listed);
        g_hash_table_insert(reader->by_key, listed->key, listed);
    }
    /* That a problem is shipped for another target too does not make it more frequent. */
    bool new_target = reader->target && (listed->occurrences == 0 || !problem_is_for(listed, reader->target));
    if (new_target)
        listed->targets = g_slist_prepend(listed->targets, (char *)reader->target);
    else if (!reader->target)
        g_clear_pointer(&listed->targets, g_slist_free);
    if (!new_target || listed->occurrences == 0)
        listed->occurrences += MAX(reader->count_in_front, 1);
    listed->logged = listed->logged || logged;
    reader->counted = reader->counted || reader->count_in_front > 0;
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
                 reader->file, reader->line_number);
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
        bool irregular = reader->in_find_db && miopen_key_direction(key);
        if (irregular && reader->irregular++ == 0)
            log_warning("%s:%ld: %s", reader->file, reader->line_number, error->text);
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
    if (reader->counts[line.kind]++ < (skipping ? G_MAXLONG : MAX_BROKEN_SHOWN) && line.kind == LINE_BROKEN)
        log_write(skipping ? LOG_WARNING : LOG_ERROR, "%s:%ld: %s", reader->file, reader->line_number, cause.text);
}

/* Drops a command's final backslash, and says whether there was one. In noise, such as a spinner, it joins nothing. */
static bool take_continuation(const struct reader *reader, GPtrArray *words)
{
    char *last = words->len > 0 ? words->pdata[words->len - 1] : NULL;
    if (!last || !g_str_has_suffix(last, "\\") || words->len > INPUT_MAX_LINE_BYTES / 2)
        return false;
    last[strlen(last) - 1] = '\0';
    if (*last == '\0')
        g_ptr_array_set_size(words, (gint)words->len - 1);
    struct shoal_error cause;
    struct line line = line_classify((char *const *)words->pdata, (int)words->len, &reader->context, &cause);
    return line.kind == LINE_COMMAND || line.kind == LINE_OTHER_OPERATION || line.kind == LINE_BROKEN ||
           (words->len > 0 && strstr(words->pdata[words->len - 1], "MIOpenDriver"));
}

static bool read_lines(struct reader *reader, struct lines *lines, struct shoal_error *error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    const char *text = NULL;
    long number = 0;
    reader->file = lines_name(lines);
    while (lines_next(lines, &text, &number, error)) {
        if (!text) {
            if (words->len > 0)
                take_line(reader, words, true);
            return true;
        }
        if (number == 1 && (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff")))
            return shoal_fail(error, "%s is UTF-16: save it as UTF-8", reader->file);
        if (words->len == 0) {
            reader->line_number = number;
            reader->count_in_front = words_count_in_front(text);
        }
        words_split(text, words);
        if (take_continuation(reader, words))
            continue;
        take_line(reader, words, false);
        g_ptr_array_set_size(words, 0);
    }
    return false;
}

static bool read_name(struct reader *reader, const char *path, struct shoal_error *error)
{
    struct file_name name;
    bool is_database = file_name_read(path, &name, error) && name.format != FILE_CSV;
    reader->in_find_db = is_database && name.format == FILE_FIND_DB;
    reader->target =
        reader->in_find_db && *name.target && !reader->options->all_targets ? g_intern_string(name.target) : NULL;
    reader->irregular = 0;
    if (!is_database || reader->in_find_db)
        return true;
    return shoal_fail(error, "%s is no problem list: of the databases only a find-db is one%s", path,
                      name.format == FILE_SHOAL ? ", which shoal db convert can write"
                                                : ", since only its keys give the whole problem");
}

static bool read_file(struct reader *reader, const char *path, struct shoal_error *error)
{
    const long *counts = reader->counts;
    long before = counts[LINE_COMMAND] + counts[LINE_KEY] + counts[LINE_BROKEN];
    struct lines *lines = read_name(reader, path, error) ? lines_open(path, error) : NULL;
    bool read = lines && read_lines(reader, lines, error);
    if (read && reader->irregular > 0)
        log_warning("%s: passed over such keys, which describe no problem and which MIOpen never looks up: %ld", path,
                    reader->irregular);
    if (read && reader->problems->len > 0 && counts[LINE_COMMAND] + counts[LINE_KEY] + counts[LINE_BROKEN] == before)
        log_warning("%s holds no problem", lines_name(lines));
    lines_close(lines);
    return read;
}

static bool conclude(const struct reader *reader, struct shoal_error *error)
{
    const long *counts = reader->counts;
    long broken = counts[LINE_BROKEN];
    long used = counts[LINE_COMMAND] + counts[LINE_KEY];
    if (broken > 0 && !reader->options->skip_bad)
        return shoal_fail(error, "%ld broken line%s, so nothing was done; --skip-bad passes over such lines", broken,
                          plural(broken));
    g_autofree char *passed =
        g_strdup_printf("passed over: %ld of other operations, %ld of other text, %ld blank or "
                        "comment, %ld broken",
                        counts[LINE_OTHER_OPERATION], counts[LINE_NOISE], counts[LINE_BLANK], broken);
    if (reader->problems->len == 0)
        return shoal_fail(
            error,
            "found no problem: expected MIOpenDriver conv commands, a log written with "
            "MIOPEN_ENABLE_LOGGING_CMD=1, find keys, reorder:KEY, or OPERATOR:KEY with its --plugin (lines %s)",
            passed);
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
    for (; *paths; paths++)
        if (!read_file(&reader, *paths, error))
            return NULL;
    return conclude(&reader, error) ? g_steal_pointer(&problems) : NULL;
}
