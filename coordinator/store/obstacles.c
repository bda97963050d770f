#include "coordinator/store/obstacles.h"

static char *mismatch(const cJSON *target)
{
    const cJSON *agent = json_get(target, "unlike");
    g_autoptr(GString) has = g_string_new(NULL);
    const cJSON *pinned = NULL;
    cJSON_ArrayForEach (pinned, json_get(target, "solvers")) {
        const char *version = json_text(json_get(agent, "solvers"), pinned->string);
        if (!g_str_equal(version, pinned->valuestring))
            g_string_append_printf(has, ", %s %s", *version ? pinned->string : "no",
                                   *version ? version : pinned->string);
    }
    if (json_get(target, "compiler") && !g_str_equal(json_text(target, "compiler"), json_text(agent, "compiler")))
        g_string_append_printf(has, ", %s", json_text(agent, "compiler"));
    if (has->len == 0)
        return g_strdup("no connected agent has the operators and solvers that it needs");
    return g_strdup_printf("no connected agent has the solver versions and the compiler that are pinned (%s has %s); "
                           "under another --name it would take today's",
                           json_text(agent, "name"), has->str + 2);
}

static char *obstacle(const cJSON *status, const cJSON *target)
{
    if (json_number(target, "queued") == 0)
        return NULL;
    if (g_str_equal(json_text(status, "state"), "paused"))
        return g_strdup("the campaign is paused, until shoal resume");
    if (json_flag(target, "waits_for_twins"))
        return g_strdup("other campaigns are measuring the same problems, and their results will be reused");
    if (json_number(target, "agents") > 0)
        return NULL;
    if (json_number(target, "quarantined") > 0)
        return g_strdup_printf("every matching device is quarantined, such as %.500s", json_text(target, "quarantine"));
    if (json_number(target, "agents_of_target") > 0)
        return mismatch(target);
    return g_strconcat("no agent for this target is connected",
                       g_str_equal(json_text(status, "engine"), "miopen") ? " with --miopen-driver" : "", NULL);
}

void obstacles_add(cJSON *status)
{
    cJSON *target = NULL;
    cJSON_ArrayForEach (target, json_get(status, "targets")) {
        g_autofree char *text = obstacle(status, target);
        json_add_text(target, "obstacle", text);
    }
}
