#include "agent/link/facts.h"

#include "core/log.h"

enum link_status facts_fetch(struct link *link, link_asker *ask, const char *agent, const cJSON *job, cJSON *facts,
                             struct shoal_error *error)
{
    int count = 0;
    for (bool more = json_flag(job, "history"); more;) {
        g_autoptr(cJSON) request = message_new(MESSAGE_HISTORY, agent);
        g_autoptr(cJSON) reply = NULL;
        json_add_text(request, "job", json_text(job, "id"));
        cJSON_AddNumberToObject(request, "skip", count);
        enum link_status status = ask(link, MESSAGE_HISTORY, request, &reply, error);
        if (status != LINK_ANSWERED)
            return status;
        for (cJSON *fact = NULL; (fact = cJSON_DetachItemFromArray(json_get(reply, "facts"), 0)); count++)
            cJSON_AddItemToArray(facts, fact);
        more = json_flag(reply, "more");
    }
    return LINK_ANSWERED;
}

cJSON *facts_fetch_neighbours(struct link *link, const char *agent, const cJSON *job)
{
    if (!g_str_equal(json_text(job, "search"), "smart"))
        return NULL;
    struct shoal_error error;
    g_autoptr(cJSON) request = message_new(MESSAGE_NEIGHBOURS, agent);
    json_add_text(request, "job", json_text(job, "id"));
    cJSON *reply = link_try(link, MESSAGE_NEIGHBOURS, request, &error);
    if (!reply)
        log_debug("%s: no neighbours: %s", json_text(job, "key"), error.text);
    return reply;
}
