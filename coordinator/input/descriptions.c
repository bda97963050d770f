#include "coordinator/input/descriptions.h"

#include "core/conv.h"
#include "core/error.h"
#include "core/plugin.h"
#include "core/problem.h"
#include "core/reorder.h"

#include <glib.h>

static bool add_plugin(GPtrArray *descriptions, const char *path, struct shoal_error *error)
{
    const void *table = NULL;
    if (!plugin_table(path, "shoal_descriptions", &table, error))
        return false;
    const struct shoal_descriptions *more = table;
    for (int i = 0; more && more->items && more->items[i]; i++) {
        if (!plugin_check_description(more->items[i], error))
            return fail_within(error, "%s", path);
        g_ptr_array_add(descriptions, (void *)more->items[i]);
    }
    return true;
}

const struct shoal_description **descriptions_load(char *const *plugins, struct shoal_error *error)
{
    g_autoptr(GPtrArray) descriptions = g_ptr_array_new();
    g_ptr_array_add(descriptions, (void *)&conv_description);
    g_ptr_array_add(descriptions, (void *)&reorder_description);
    for (; plugins && *plugins; plugins++)
        if (!add_plugin(descriptions, *plugins, error))
            return NULL;
    g_ptr_array_add(descriptions, NULL);
    return (const struct shoal_description **)g_ptr_array_steal(descriptions, NULL);
}

const struct shoal_description *descriptions_find(const struct shoal_description *const *descriptions, const char *key)
{
    while (*descriptions && !problem_belongs(*descriptions, key))
        descriptions++;
    return *descriptions;
}
