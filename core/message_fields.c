#include "core/message_fields.h"

#include "core/array.h"
#include "core/error.h"
#include "core/kin.h"
#include "core/message.h"
#include "core/target.h"

#define MOST_NUMBER 1e38

static bool check_text(const char *text, enum field_kind kind, struct shoal_error *error)
{
    static const char *const patterns[] = MESSAGE_TARGET_PATTERNS;
    struct shoal_target target;
    if (!text)
        return shoal_fail(error, "it is not text");
    if (kind == DIGITS && !g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT64, NULL, NULL))
        return shoal_fail(error, "it is not a whole number");
    if (kind == UUID && (!g_uuid_string_is_valid(text) || strpbrk(text, "ABCDEF")))
        return shoal_fail(error, "it is not a UUID in lower case");
    if (kind == HASH && (strspn(text, "0123456789abcdef") != 64 || text[64]))
        return shoal_fail(error, "it is not a SHA-256 hash");
    if (kind == LESSON && strlen(text) > LESSON_MOST_BYTES)
        return shoal_fail(error, "it has %zu bytes, and the limit is %d", strlen(text), LESSON_MOST_BYTES);
    for (int i = 0; kind == TARGETS && i < COUNT(patterns); i++)
        if (g_str_equal(text, patterns[i]))
            return true;
    return (kind != TARGET && kind != TARGETS) || target_read(text, &target, error);
}

/* Times end up as floats, and cJSON prints the largest doubles as more than a double holds. */
static bool is_number_from(const cJSON *value, double least)
{
    return cJSON_IsNumber(value) && value->valuedouble >= least && value->valuedouble <= MOST_NUMBER;
}

static bool check_value(const cJSON *value, const struct field *field, struct shoal_error *error)
{
    const cJSON *item = NULL;
    switch (field->kind) {
    case NUMBER:
        return is_number_from(value, 0) || shoal_fail(error, "it is not a number from 0 up to %g", MOST_NUMBER);
    case FLAG:
        return cJSON_IsBool(value) || shoal_fail(error, "it is not true or false");
    case OBJECT:
        return fields_check(value, field->members, error);
    case TEXTS:
        cJSON_ArrayForEach (item, value)
            if (!check_text(cJSON_GetStringValue(item), TEXT, error))
                return false;
        return cJSON_IsArray(value) || cJSON_IsObject(value) || shoal_fail(error, "it is not a list");
    case HASHES:
        if (cJSON_GetArraySize(value) > MESSAGE_MAX_STOCK_KEYS)
            return shoal_fail(error, "it has more than %d items", MESSAGE_MAX_STOCK_KEYS);
        cJSON_ArrayForEach (item, value)
            if (!check_text(cJSON_GetStringValue(item), HASH, error))
                return false;
        break;
    case NUMBERS:
        cJSON_ArrayForEach (item, value)
            if (!is_number_from(item, -MOST_NUMBER))
                return shoal_fail(error, "it is not a list of numbers");
        break;
    case OBJECTS:
        cJSON_ArrayForEach (item, value)
            if (!fields_check(item, field->members, error))
                return false;
        break;
    default:
        return check_text(cJSON_GetStringValue(value), field->kind, error);
    }
    return cJSON_IsArray(value) || shoal_fail(error, "it is not a list");
}

/* cJSON finds the first member of a name and PostgreSQL the last, which would then go unchecked. */
static bool is_repeated(const cJSON *object, const char *name)
{
    int count = 0;
    for (const cJSON *member = object->child; member; member = member->next)
        count += strcmp(member->string, name) == 0;
    return count > 1;
}

bool fields_check(const cJSON *object, const struct field *fields, struct shoal_error *error)
{
    if (!cJSON_IsObject(object))
        return shoal_fail(error, "it is not an object");
    for (const struct field *field = fields; field->name; field++) {
        const cJSON *value = json_get(object, field->name);
        if (is_repeated(object, field->name))
            return shoal_fail(error, "\"%s\" is there twice", field->name);
        if (!value && !field->optional)
            return shoal_fail(error, "\"%s\" is missing", field->name);
        if (value && !check_value(value, field, error))
            return fail_within(error, "\"%s\"", field->name);
    }
    return true;
}
