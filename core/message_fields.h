/* The kinds of field that a message can have, and the check of an object against a list of them. */
#ifndef CORE_MESSAGE_FIELDS_H
#define CORE_MESSAGE_FIELDS_H

#include "core/json.h"

enum field_kind {
    TEXT,
    DIGITS, /* a 64-bit integer, as text because JSON numbers lose its low bits */
    UUID,   /* in lower case */
    HASH,   /* SHA-256, in hexadecimal */
    LESSON, /* of at most LESSON_MOST_BYTES */
    TARGET,
    TARGETS, /* one, or one of MESSAGE_TARGET_PATTERNS */
    NUMBER,  /* not negative, and within the range of a float */
    FLAG,
    TEXTS,   /* an array or an object of texts */
    HASHES,  /* an array of at most MESSAGE_MAX_STOCK_KEYS */
    NUMBERS, /* an array of those, of either sign */
    OBJECT,  /* with `members` */
    OBJECTS, /* an array of those */
};

/* A list of fields ends with a nameless one. Members that no list names are ignored. */
struct field {
    const char *name;
    enum field_kind kind;
    bool optional;
    const struct field *members;
};

bool fields_check(const cJSON *object, const struct field *fields, struct shoal_error *error);

#endif
