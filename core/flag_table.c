#include "core/flag_table.h"

static char letter_of(const struct flag *flag)
{
    static const char *const lettered[] = {"quiet", "verbose", "help", "output", NULL};
    return (char)(g_strv_contains(lettered, flag->name) ? flag->name[0] : '\0');
}

bool flag_table_parse(const struct flag *flags, unsigned groups, char *const *argv, void *options, char ***arguments,
                      struct shoal_error *error)
{
    g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    GOptionEntry entry = {G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = arguments};
    g_array_append_val(entries, entry);
    for (const struct flag *flag = flags; flag->name; flag++) {
        entry = (GOptionEntry){flag->name, letter_of(flag), .arg = flag->kind, (char *)options + flag->offset};
        if (flag->groups & groups)
            g_array_append_val(entries, entry);
    }
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) words = g_strdupv((char **)argv);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, &g_array_index(entries, GOptionEntry, 0), NULL);
    return g_option_context_parse_strv(context, &words, &cause) || shoal_fail(error, "%s", cause->message);
}

void flag_table_clear(const struct flag *flags, void *options)
{
    for (const struct flag *flag = flags; flag->name; flag++) {
        void *member = (char *)options + flag->offset;
        if (flag->kind == G_OPTION_ARG_FILENAME)
            g_clear_pointer((char **)member, g_free);
        else if (flag->kind == G_OPTION_ARG_FILENAME_ARRAY)
            g_clear_pointer((char ***)member, g_strfreev);
    }
}

const struct flag *flag_table_find(const struct flag *flags, const char *word)
{
    for (const struct flag *flag = flags; flag->name; flag++)
        if (g_str_has_prefix(word, "--") && g_str_equal(word + 2, flag->name))
            return flag;
    return NULL;
}

void flag_table_print_help(const struct flag *flags, const char *program, const struct usage *usage)
{
    g_autofree char *command = g_strconcat(program, *usage->name ? " " : "", usage->name, NULL);
    printf("%s.\n\nUsage: %s %s%s[OPTIONS]\n\nOptions (defaults in brackets; ... may be repeated):\n", usage->summary,
           command, usage->arguments, *usage->arguments ? " " : "");
    for (const struct flag *flag = flags; flag->name; flag++) {
        g_autofree char *form = g_strdup_printf("--%s %s%s", flag->name, flag->value ? flag->value : "",
                                                flag->kind == G_OPTION_ARG_FILENAME_ARRAY ? "..." : "");
        if ((flag->groups & usage->groups) && flag->help)
            printf("  %-20s  %s\n", form, flag->help);
    }
    printf("\nExample:\n  %s %s\n", command, usage->example);
}
