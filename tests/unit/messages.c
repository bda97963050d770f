#include "core/message.h"
#include "tests/unit/suites.h"

#include <sys/wait.h>
#include <unistd.h>

#define AGENT "'protocol': 5, 'agent': '0b9f6c52-8e0f-4a55-9d3c-2f6f3b7a1c11'"
#define REPORT "{" AGENT ", 'type': 'report', 'job': '1', "

/* The texts have apostrophes for quotes. */
static bool is_read(const char *text, enum message_type *type, struct shoal_error *error)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    g_autoptr(cJSON) message = message_read(json, strlen(json), type, error);
    return message != NULL;
}

START_TEST(well_formed_requests_are_read)
{
    struct shoal_error error;
    enum message_type type = MESSAGE_HELLO;
    ASSERT_SUCCEEDS(
        is_read(REPORT "'token': '9223372036854775807', 'trials': [], 'newer': '\\\\u0000\\u00e9'}", &type, &error));
    ck_assert_int_eq(type, MESSAGE_REPORT);
}
END_TEST

START_TEST(malformed_requests_name_their_fault)
{
    static const char *const cases[][2] = {
        {"", "not JSON"},
        {"{" AGENT ", 'type': 'claim'} junk", "not JSON"},
        {"{" AGENT ", 'type': 'cla\xff'}", "not UTF-8"},
        {"[]", "protocol version 0"},
        {"{'protocol': 6}", "protocol version 6, and this coordinator speaks version 5"},
        {"{" AGENT ", 'type': 'dance'}", "type \"dance\" is unknown"},
        {"{" AGENT ", 'Type': 'claim'}", "\"type\" is missing"},
        {"{'protocol': 5, 'agent': 'me', 'type': 'claim'}", "not a UUID"},
        {REPORT "'token': 1, 'trials': []}", "\"token\": it is not text"},
        {REPORT "'token': '9223372036854775808', 'trials': []}", "not a whole number"},
        {REPORT "'token': '1\\u00002', 'trials': []}", "escape that is zero"},
        {REPORT "'token': '1\\uwxyz2', 'trials': []}", "escape that is zero or malformed"},
        {REPORT "'token': '1', 'trials': 3}", "not a list"},
        {REPORT "'token': '1', 'trials': [{'number': 1e999}]}", "\"trials\": \"number\": it is not a number"},
        {REPORT "'token': '1', 'trials': [], 'measured_s': 1e39}", "it is not a number from 0 up to 1e+38"},
        {"{" AGENT ", 'type': 'claim', 'wait': null, 'wait': 'x'}", "\"wait\" is there twice"},
        {"{" AGENT ", 'type': 'stock', 'keys': ['abc']}", "\"keys\": it is not a SHA-256 hash"},
        {"{" AGENT ", 'type': 'stock', 'keys': {}}", "not a list"},
        {"{" AGENT ", 'type': 'hello', 'name': 'a', 'device': 'cpu', 'target': '../x'}", "is not a target"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        struct shoal_error error;
        enum message_type type = MESSAGE_HELLO;
        ASSERT_FAILS(is_read(cases[i][0], &type, &error), cases[i][1]);
    }
}
END_TEST

START_TEST(replies_are_checked_too)
{
    static const char partial[] = "{\"known\": true, \"idle\": false, \"job\": {\"id\": \"1\"}}";
    struct shoal_error error;
    ASSERT_FAILS(message_read_reply(partial, strlen(partial), MESSAGE_CLAIM, &error), "\"job\": \"token\" is missing");
    g_autoptr(cJSON) refusal = message_refusal("no \xff", true);
    g_autofree char *text = cJSON_PrintUnformatted(refusal);
    g_autoptr(cJSON) reply = message_read_reply(text, strlen(text), MESSAGE_CLAIM, &error);
    ASSERT_SUCCEEDS(reply);
    ck_assert(json_flag(reply, "retry"));
}
END_TEST

static void *read_number_together(void *arrived)
{
    for (g_atomic_int_inc((int *)arrived); g_atomic_int_get((int *)arrived) < 2;)
        continue;
    return g_ascii_string_to_unsigned("12", 10, 0, G_MAXINT64, NULL, NULL) ? arrived : NULL;
}

START_TEST(two_threads_can_read_a_programs_first_numbers)
{
    for (int i = 0; i < 200; i++) {
        int arrived = 0;
        int status = -1;
        pid_t child = check_fork();
        if (child == 0) {
            GThread *other = g_thread_new(NULL, read_number_together, &arrived);
            _exit(read_number_together(&arrived) && g_thread_join(other) ? 0 : 1);
        }
        ck_assert(child > 0 && waitpid(child, &status, 0) == child);
        ck_assert_int_eq(status, 0);
    }
}
END_TEST

void add_messages(TCase *tests)
{
    tcase_add_test(tests, two_threads_can_read_a_programs_first_numbers);
    tcase_add_test(tests, well_formed_requests_are_read);
    tcase_add_test(tests, malformed_requests_name_their_fault);
    tcase_add_test(tests, replies_are_checked_too);
}
