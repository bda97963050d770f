#include "coordinator/cli/pins.h"

char *pins_text(const cJSON *target)
{
    if (!json_get(target, "compiler"))
        return g_strdup("the first agent to claim will pin the solvers and the compiler");
    GString *text = g_string_new("pinned to ");
    const cJSON *solver = NULL;
    cJSON_ArrayForEach (solver, json_get(target, "solvers"))
        g_string_append_printf(text, "%s %s, ", solver->string, cJSON_GetStringValue(solver));
    g_string_append(text, json_text(target, "compiler"));
    return g_string_free(text, FALSE);
}

char *pins_summary(const cJSON *target)
{
    const int count = cJSON_GetArraySize(json_get(target, "solvers"));
    if (count <= 2)
        return pins_text(target);
    return g_strdup_printf("pinned to %d solvers and %s", count, json_text(target, "compiler"));
}
