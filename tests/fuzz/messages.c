/* Wire messages. The input is tried as a request, and as the reply to each type of request. */
#include "core/message.h"
#include "tests/fuzz/fuzz.h"

enum {
    AS_REQUEST = -1,
    LAST_TYPE = MESSAGE_KERNEL,
};

static cJSON *read_as(int role, const char *text, size_t size, enum message_type *type, struct shoal_error *error)
{
    return role == AS_REQUEST ? message_read(text, size, type, error)
                              : message_read_reply(text, size, (enum message_type)role, error);
}

/* The cause quotes the request, and may be cut within a character. */
static void check_refusal(const char *cause)
{
    struct shoal_error error;
    g_autoptr(cJSON) refusal = message_refusal(cause, false);
    g_autofree char *text = cJSON_PrintUnformatted(refusal);
    g_autoptr(cJSON) reply = message_read_reply(text, strlen(text), MESSAGE_CLAIM, &error);
    REQUIRE(reply, "%s", error.text);
    REQUIRE(g_str_has_prefix(json_text(reply, "error"), "bad request: "), "%s", text);
}

/* The store hands a hello to PostgreSQL as text, and there the last member of a name counts. */
static void check_last_members(const cJSON *message, enum message_type type)
{
    g_autoptr(cJSON) last = cJSON_CreateObject();
    for (const cJSON *member = message->child; member; member = member->next) {
        if (strcmp(member->string, "protocol") != 0)
            cJSON_DeleteItemFromObjectCaseSensitive(last, member->string);
        cJSON_AddItemToObject(last, member->string, cJSON_Duplicate(member, true));
    }
    struct shoal_error error;
    enum message_type same = type;
    g_autofree char *text = cJSON_PrintUnformatted(last);
    g_autoptr(cJSON) again = message_read(text, strlen(text), &same, &error);
    REQUIRE(again, "%s", error.text);
    REQUIRE(same == type, "%s", text);
}

static void check_role(int role, const char *data, size_t size)
{
    struct shoal_error error = {""};
    enum message_type types[2] = {0};
    g_autoptr(cJSON) message = read_as(role, data, size, &types[0], &error);
    if (!message) {
        REQUIRE(*error.text, "a refusal has no cause");
        if (role == AS_REQUEST)
            check_refusal(error.text);
        return;
    }
    g_autofree char *text = cJSON_PrintUnformatted(message);
    g_autoptr(cJSON) again = read_as(role, text, strlen(text), &types[1], &error);
    REQUIRE(again, "%s: %s", text, error.text);
    g_autofree char *text_again = cJSON_PrintUnformatted(again);
    bool overflows = strstr(text, "e+308") != NULL; /* cJSON rounds it up, in a member that nothing reads */
    REQUIRE(types[0] == types[1] && (overflows || g_str_equal(text, text_again)), "%s became %s", text, text_again);
    if (role == AS_REQUEST)
        check_last_members(message, types[0]);
}

void fuzz(const char *data, size_t size)
{
    struct shoal_error error;
    g_autoptr(cJSON) json = json_parse(data, size, &error);
    for (int role = AS_REQUEST; role <= (json ? LAST_TYPE : MESSAGE_HELLO); role++)
        check_role(role, data, size);
}
