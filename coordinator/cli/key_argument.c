#include "coordinator/cli/key_argument.h"

#include "core/conv.h"
#include "core/problem.h"
#include "core/reorder.h"

#include <glib.h>

char *key_argument(const char *typed)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(typed));
    struct problem problem;
    struct shoal_error ignored;
    char key[SHOAL_KEY_SIZE];
    const struct shoal_description *description =
        problem_belongs(&reorder_description, trimmed) ? &reorder_description : &conv_description;
    if (!problem_belongs(description, trimmed) || !problem_read(description, trimmed, &problem, &ignored))
        return g_steal_pointer(&trimmed);
    problem_key(&problem, key);
    return g_strdup(key);
}
