/* A program's flags, as one table that parses them and prints their help. A command takes whole groups of them. The
 * manual pages and the shell's completion are made from that help. */
#ifndef CORE_FLAG_TABLE_H
#define CORE_FLAG_TABLE_H

#include "shoal_error.h"

#include <glib.h>
#include <stddef.h>

#define EVERY_COMMAND (~0U)

/* The kind and the offset of a member of the program's `struct options`: a char *, a char ** or a gboolean. File names
 * pass through as bytes, where strings would be converted from the locale. */
#define FLAG_TEXT(member) G_OPTION_ARG_FILENAME, offsetof(struct options, member)
#define FLAG_LIST(member) G_OPTION_ARG_FILENAME_ARRAY, offsetof(struct options, member)
#define FLAG_SWITCH(member) G_OPTION_ARG_NONE, offsetof(struct options, member), NULL

/* A table ends with a nameless row. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the members are in the order in which a row reads
struct flag {
    unsigned groups;
    const char *name;
    GOptionArg kind;
    size_t offset;
    const char *value;
    const char *help; /* NULL hides it */
};

// clang-format off
#define COMMON_FLAGS \
    {EVERY_COMMAND, "log-format", FLAG_TEXT(log_format), "F", "text, or json for an object on each line [text]"}, \
    {EVERY_COMMAND, "quiet", FLAG_SWITCH(quiet), "log only warnings and errors"}, \
    {EVERY_COMMAND, "verbose", FLAG_SWITCH(verbose), "log every step"}, \
    {EVERY_COMMAND, "help", FLAG_SWITCH(help), "print this help"}
// clang-format on

struct usage {
    const char *name; /* of the command, or "" for the program itself */
    const char *arguments, *summary, *example;
    unsigned groups;
};

/* `argv[0]` is passed over, and `*arguments` gets the words that are no flag, if there are any. Even after a failure,
 * call `flag_table_clear` and free those with g_strfreev. */
bool flag_table_parse(const struct flag *flags, unsigned groups, char *const *argv, void *options, char ***arguments,
                      struct shoal_error *error);
void flag_table_clear(const struct flag *flags, void *options);

/* The row of a word such as "--name", or NULL. */
const struct flag *flag_table_find(const struct flag *flags, const char *word);

void flag_table_print_help(const struct flag *flags, const char *program, const struct usage *usage);

#endif
