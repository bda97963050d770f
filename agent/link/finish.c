#include "agent/link/finish.h"

cJSON *finish_new(const struct lease *lease)
{
    cJSON *finish = lease ? lease_message(lease, MESSAGE_FINISH) : cJSON_CreateObject();
    cJSON_AddArrayToObject(finish, "results");
    cJSON_AddArrayToObject(finish, "reused");
    cJSON_AddArrayToObject(finish, "reasons");
    return finish;
}

void finish_set_state(cJSON *finish, const char *state, const char *message)
{
    json_add_text(finish, "state", state);
    json_add_text(finish, "message", message);
}

void finish_set_unsupported(cJSON *finish, bool barred, uint64_t least_workspace)
{
    g_autoptr(GString) message = g_string_new(MESSAGE_NO_SOLVER);
    if (barred)
        g_string_append(message, " within the campaign's constraints");
    if (least_workspace > 0)
        g_string_append_printf(message, "; it needs a workspace of %" G_GUINT64_FORMAT " bytes", least_workspace);
    finish_set_state(finish, "unsupported", message->str);
}

void finish_add_reason(cJSON *finish, const char *solver, const char *reason)
{
    cJSON *item = json_append_object(json_get(finish, "reasons"));
    json_add_text(item, "solver", solver);
    json_add_text(item, "reason", reason);
}
