#include "coordinator/cli/key_argument.h"

#include "core/conv.h"
#include "core/problem.h"

#include <glib.h>

char *key_argument(const char *typed)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(typed));
    struct problem problem;
    struct shoal_error ignored;
    char key[SHOAL_KEY_SIZE];
    if (!problem_belongs(&conv_description, trimmed) || !problem_read(&conv_description, trimmed, &problem, &ignored))
        return g_steal_pointer(&trimmed);
    problem_key(&problem, key);
    return g_strdup(key);
}
