#include "coordinator/dispatch/answer.h"

#include "coordinator/store/leases.h"
#include "core/log.h"

/* Each gets the request and its text, and returns the reply or NULL. */
typedef cJSON *handler(const struct answerer *answerer, const cJSON *message, const char *text,
                       struct shoal_error *error);

static cJSON *hello(const struct answerer *answerer, const cJSON *message, const char *text, struct shoal_error *error)
{
    if (!agents_greet(answerer->store, &answerer->terms, text, error))
        return NULL;
    log_write(answerer->terms.tethered ? LOG_DEBUG : LOG_INFO, "agent %s joins with %s, a %s",
              json_text(message, "name"), json_text(message, "device"), json_text(message, "target"));
    return cJSON_CreateObject();
}

static cJSON *claim(const struct answerer *answerer, const cJSON *message, const char *text G_GNUC_UNUSED,
                    struct shoal_error *error)
{
    const char *agent = json_text(message, "agent");
    bool known = false;
    if (!agents_touch(answerer->store, &answerer->terms, agent, &known, error))
        return NULL;
    cJSON *reply = known ? leases_claim(answerer->store, &answerer->terms, agent, answerer->campaign, error)
                         : cJSON_Parse("{\"idle\": false}");
    if (reply)
        cJSON_AddBoolToObject(reply, "known", known);
    return reply;
}

static cJSON *report(const struct answerer *answerer, const cJSON *message, const char *text, struct shoal_error *error)
{
    bool known = false;
    if (!agents_touch(answerer->store, &answerer->terms, json_text(message, "agent"), &known, error))
        return NULL;
    return leases_report(answerer->store, &answerer->terms, text, error);
}

static cJSON *finish(const struct answerer *answerer, const cJSON *message G_GNUC_UNUSED, const char *text,
                     struct shoal_error *error)
{
    return leases_finish(answerer->store, text, error);
}

static cJSON *goodbye(const struct answerer *answerer, const cJSON *message, const char *text G_GNUC_UNUSED,
                      struct shoal_error *error)
{
    return agents_leave(answerer->store, json_text(message, "agent"), error) ? cJSON_CreateObject() : NULL;
}

static handler *const handlers[] = {
    [MESSAGE_HELLO] = hello,   [MESSAGE_CLAIM] = claim,     [MESSAGE_REPORT] = report,
    [MESSAGE_FINISH] = finish, [MESSAGE_GOODBYE] = goodbye,
};

/* The replies are kept only if the transaction commits. */
static bool answer_together(const struct answerer *answerer, struct request *requests, size_t count,
                            struct shoal_error *error)
{
    g_autofree cJSON **replies = g_new0(cJSON *, count);
    bool answered = store_begin(answerer->store, error);
    for (size_t i = 0; answered && i < count; i++) {
        if (requests[i].reply)
            continue;
        g_autofree char *text = cJSON_PrintUnformatted(requests[i].message);
        replies[i] = handlers[requests[i].type](answerer, requests[i].message, text, error);
        answered = replies[i] != NULL;
    }
    answered = store_end(answerer->store, answered, error);
    for (size_t i = 0; i < count; i++) {
        if (answered && replies[i])
            requests[i].reply = replies[i];
        else
            cJSON_Delete(replies[i]);
    }
    return answered;
}

void answer_all(const struct answerer *answerer, struct request *requests, size_t count)
{
    struct shoal_error error;
    if (answer_together(answerer, requests, count, &error))
        return;
    bool for_good = store_refused_values(answerer->store);
    if (for_good && count > 1) {
        answer_all(answerer, requests, count / 2);
        answer_all(answerer, requests + count / 2, count - count / 2);
        return;
    }
    log_write(for_good ? LOG_WARNING : LOG_DEBUG, "refusing a request: %s", error.text);
    for (size_t i = 0; i < count; i++)
        if (!requests[i].reply)
            requests[i].reply = message_refusal(error.text, !for_good);
}
