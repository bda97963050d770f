/* A key names its tensors "in", weights and "out". Forward, "in" is x; in both backward directions it is y. */
#include "core/conv_key.h"

#include "core/array.h"
#include "core/conv.h"
#include "core/type.h"

#include <stddef.h>
#include <string.h>

#define AT(member) offsetof(struct shoal_conv, member)

/* The numbers of a find key, in order, for a problem that is in key order. */
static const struct field {
    const char *name;
    size_t offset;
    char joint; /* between the values of a field that has one for each axis; 0 for a single number */
} fields[] = {
    {"input channel count", AT(x_channels), 0},
    {"input size", AT(x_size), '-'},
    {"filter size", AT(filter), 'x'},
    {"output channel count", AT(y_channels), 0},
    {"output size", AT(y_size), '-'},
    {"batch size", AT(batch), 0},
    {"padding", AT(pad), 'x'},
    {"stride", AT(stride), 'x'},
    {"dilation", AT(dilation), 'x'},
    {"bias", AT(bias), 0},
};

static const char *const cast_suffixes[] = {"_ci", "_cw", "_co"};
static const char tf32_suffix[] = "_cxTF32";

/* Puts "in" in the place of x and "out" in that of y. It is its own inverse. */
static struct shoal_conv key_order(const struct shoal_conv *conv)
{
    return conv->direction == SHOAL_FORWARD ? *conv : conv_mirror(conv);
}

static bool take(const char **text, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0)
        return false;
    *text += length;
    return true;
}

/* Nine digits at most, so it fits an int. */
static bool take_number(const char **text, int *value)
{
    size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || digits > 9)
        return false;
    for (*value = 0; digits > 0; digits--)
        *value = *value * 10 + (*(*text)++ - '0');
    return true;
}

static bool expected(const char *what, const char *text, struct shoal_error *error)
{
    if (*text == '\0')
        return shoal_fail(error, "the key ends before its %s is complete", what);
    return shoal_fail(error, "the key's %s is missing or malformed at \"%.40s\"", what, text);
}

static bool read_numbers(const char **text, struct shoal_conv *conv, struct shoal_error *error)
{
    for (int i = 0; i < COUNT(fields); i++) {
        int *values = (int *)((char *)conv + fields[i].offset);
        int first = fields[i].joint ? 3 - conv->rank : 0;
        int last = fields[i].joint ? 2 : 0;
        for (int axis = first; axis <= last; axis++) {
            const char separator[] = {(char)(axis == last ? '-' : fields[i].joint), '\0'};
            if (!take_number(text, &values[axis]) || !take(text, separator))
                return expected(fields[i].name, *text, error);
        }
    }
    return true;
}

/* One name for all three tensors, or three. */
static bool read_layouts(const char **text, struct shoal_conv *conv, struct shoal_error *error)
{
    int count = 0;
    for (; count < SHOAL_CONV_TENSORS; count++) {
        size_t length = strspn(*text, CONV_AXES "c");
        if (length < 4 || length > 6 || (*text)[length] != '-')
            break;
        memcpy(conv->tensors[count].layout, *text, length);
        *text += length + 1;
    }
    if (count == 1)
        conv->tensors[SHOAL_CONV_W] = conv->tensors[SHOAL_CONV_Y] = conv->tensors[SHOAL_CONV_X];
    return count == 1 || count == SHOAL_CONV_TENSORS || expected("layout", *text, error);
}

static bool read_types(const char **text, struct shoal_conv *conv, struct shoal_error *error)
{
    enum shoal_type first = type_read(text);
    bool single = **text == '-';
    for (int tensor = 0; tensor < SHOAL_CONV_TENSORS; tensor++) {
        conv->tensors[tensor].type = tensor == 0 || single ? first : type_read(text);
        if (conv->tensors[tensor].type == SHOAL_NO_TYPE)
            return expected("data type", *text, error);
    }
    return take(text, "-") || expected("data type", *text, error);
}

static bool read_suffixes(const char *text, struct shoal_conv *conv, struct shoal_error *error)
{
    const char *rest = text;
    if (take(&rest, "_g") && strspn(rest, "abcdefghijklmnopqrstuvwxyz") == 0) {
        if (!take_number(&rest, &conv->groups))
            return expected("group count", rest, error);
        text = rest;
    }
    for (int tensor = 0; tensor < SHOAL_CONV_TENSORS; tensor++) {
        rest = text;
        if (take(&rest, cast_suffixes[tensor]) && (conv->tensors[tensor].cast = type_read(&rest)) != SHOAL_NO_TYPE)
            text = rest;
    }
    conv->allows_tf32 = take(&text, tf32_suffix);
    size_t length = strspn(text, "_-.0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    if ((*text && *text != '_') || text[length] != '\0' || length >= sizeof conv->unknown_suffix)
        return shoal_fail(error, "the key goes on after its end with \"%.40s\"", text);
    memcpy(conv->unknown_suffix, text, length + 1);
    return true;
}

/* A key is 2-D exactly when its fourth field is the filter. */
static int rank_of(const char *key)
{
    for (int dashes = 0; *key && dashes < 4; key++) {
        if (*key == 'x')
            return 2;
        dashes += *key == '-';
    }
    return 3;
}

bool conv_key_read(const char *key, struct shoal_conv *conv, struct shoal_error *error)
{
    struct shoal_conv read = {
        .rank = rank_of(key), .groups = 1, .x_size = {1}, .y_size = {1}, .filter = {1}, .stride = {1}, .dilation = {1}};
    if (!read_numbers(&key, &read, error) || !read_layouts(&key, &read, error) || !read_types(&key, &read, error))
        return false;
    if (*key == '\0' || !strchr("FBW", *key))
        return expected("direction (F, B or W)", key, error);
    read.direction = (enum shoal_conv_direction)key[0];
    if (!read_suffixes(key + 1, &read, error))
        return false;
    *conv = key_order(&read);
    return conv_check(conv, error);
}

__attribute__((format(printf, 3, 4))) static void append(char *key, size_t size, const char *format, ...)
{
    size_t length = strlen(key);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key + length, size - length, format, arguments);
    va_end(arguments);
}

static void append_types(const struct shoal_conv_tensor *tensors, char *key, size_t size)
{
    append(key, size, "%s", type_name(tensors[0].type));
    if (tensors[0].type != tensors[1].type || tensors[0].type != tensors[2].type)
        append(key, size, "%s%s", type_name(tensors[1].type), type_name(tensors[2].type));
}

static void append_layouts(const struct shoal_conv *conv, char *key, size_t size)
{
    const char *usual = conv->rank == 3 ? "NCDHW" : "NCHW";
    bool all_usual = true;
    for (int tensor = 0; tensor < SHOAL_CONV_TENSORS; tensor++)
        all_usual = all_usual && strcmp(conv->tensors[tensor].layout, usual) == 0;
    for (int tensor = 0; tensor < (all_usual ? 1 : SHOAL_CONV_TENSORS); tensor++)
        append(key, size, "%s-", conv->tensors[tensor].layout);
}

void conv_key_write(const struct shoal_conv *conv, char *key, size_t size)
{
    struct shoal_conv ordered = key_order(conv);
    key[0] = '\0';
    for (int i = 0; i < COUNT(fields); i++) {
        const int *values = (const int *)((const char *)&ordered + fields[i].offset);
        int last = fields[i].joint ? 2 : 0;
        for (int axis = fields[i].joint ? 3 - conv->rank : 0; axis <= last; axis++)
            append(key, size, "%d%c", values[axis], axis == last ? '-' : fields[i].joint);
    }
    append_layouts(&ordered, key, size);
    append_types(ordered.tensors, key, size);
    append(key, size, "-%c", conv->direction);
    if (conv->groups != 1)
        append(key, size, "_g%d", conv->groups);
    for (int tensor = 0; tensor < SHOAL_CONV_TENSORS; tensor++)
        if (ordered.tensors[tensor].cast != SHOAL_NO_TYPE)
            append(key, size, "%s%s", cast_suffixes[tensor], type_name(ordered.tensors[tensor].cast));
    append(key, size, "%s%s", conv->allows_tf32 ? tf32_suffix : "", conv->unknown_suffix);
}

/* A perf key's axes run height, width, depth. */
static void append_axes(const int values[3], int depth, char *key, size_t size)
{
    append(key, size, "%dx%dx%dx", values[1], values[2], depth);
}

void conv_perf_key_write(const struct shoal_conv *conv, char *key, size_t size)
{
    struct shoal_conv ordered = key_order(conv);
    bool deep = conv->rank == 3;
    snprintf(key, size, "%dx%dx", conv->rank, ordered.x_channels);
    append_axes(ordered.x_size, ordered.x_size[0], key, size);
    append_axes(conv->filter, conv->filter[0], key, size);
    append(key, size, "%dx%dx", ordered.y_channels, conv->batch);
    append_axes(conv->pad, conv->pad[0], key, size);
    append_axes(conv->stride, deep ? conv->stride[0] : 0, key, size);
    append_axes(conv->dilation, deep ? conv->dilation[0] : 0, key, size);
    append(key, size, "%dx%dx%sx", conv->bias, conv->groups, ordered.tensors[SHOAL_CONV_X].layout);
    append_types(ordered.tensors, key, size);
    append(key, size, "x%c%s", conv->direction, conv->allows_tf32 ? "xTF32" : "");
}
