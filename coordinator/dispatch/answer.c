#include "coordinator/dispatch/answer.h"

#include "coordinator/store/access.h"
#include "coordinator/store/agents.h"
#include "coordinator/store/assign.h"
#include "coordinator/store/claims.h"
#include "coordinator/store/code.h"
#include "coordinator/store/fleet.h"
#include "coordinator/store/history.h"
#include "coordinator/store/kernels.h"
#include "coordinator/store/leases.h"
#include "coordinator/store/lessons.h"
#include "coordinator/store/setbacks.h"
#include "core/log.h"

#define OF(type) (1U << (type))

bool answer_is_lookup(enum message_type type)
{
    return OF(type) & (OF(MESSAGE_HISTORY) | OF(MESSAGE_FETCH) | OF(MESSAGE_STORE) | OF(MESSAGE_NEIGHBOURS) |
                       OF(MESSAGE_PREVIEW) | OF(MESSAGE_STOCK) | OF(MESSAGE_KERNEL));
}

/* Gives what `admit` needs. Tokens are looked up for each batch, so a revocation holds from its commit. */
static cJSON *look_up_tokens(const struct answerer *answerer, struct request **requests, size_t count,
                             struct shoal_error *error)
{
    if (answerer->admission == ADMIT_ANYONE)
        return cJSON_CreateObject();
    g_autoptr(columns_t) hashes = columns_new("t");
    for (size_t i = 0; i < count; i++)
        if (i == 0 || !g_str_equal(requests[i]->token_hash, requests[i - 1]->token_hash))
            columns_text(hashes, requests[i]->token_hash);
    return access_look_up(answerer->store, hashes, error);
}

/* The call's reply is a refusal unless it is admitted. */
static struct call admit(const struct answerer *answerer, const cJSON *tokens, const struct request *request)
{
    struct call call = {
        .type = request->type,
        .message = request->message,
        .agent = json_text(request->message, "agent"),
        .access_token_id = cJSON_GetStringValue(json_get(json_get(tokens, "ids"), request->token_hash)),
    };
    if (call.access_token_id || !(answerer->admission == ADMIT_TOKENS || json_flag(tokens, "guarded")))
        call.reply = cJSON_CreateObject();
    else if (*request->token_hash)
        call.reply = message_refusal("the token is unknown, or has been revoked", false);
    else
        call.reply = message_refusal("a token is needed: give --token-file; shoal access add makes one", false);
    return call;
}

static GPtrArray *choose(const GArray *calls, unsigned types)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < calls->len; i++) {
        struct call *call = &g_array_index(calls, struct call, i);
        unsigned as = OF(call->type);
        if (call->type == MESSAGE_FINISH && json_flag(call->message, "next"))
            as |= OF(MESSAGE_CLAIM);
        if ((as & types) && !json_get(call->reply, "error"))
            g_ptr_array_add(chosen, call);
    }
    return chosen;
}

static bool answer_rare(const struct answerer *answerer, struct call *call, struct shoal_error *error)
{
    if (call->type == MESSAGE_SICK)
        return setbacks_sick(answerer->store, &answerer->terms, call, error);
    cJSON_AddNumberToObject(call->reply, "lease_s", g_ascii_strtod(answerer->terms.lease_s, NULL));
    return agents_greet(answerer->store, &answerer->terms, call, error);
}

/* Claims come last, so they get the jobs that the others hand back. */
static bool apply(const struct answerer *answerer, const GArray *calls, struct shoal_error *error)
{
    struct store *store = answerer->store;
    const struct terms *terms = &answerer->terms;
    g_autoptr(GPtrArray) present = choose(calls, ~(OF(MESSAGE_HELLO) | OF(MESSAGE_GOODBYE)));
    g_autoptr(GPtrArray) rare = choose(calls, OF(MESSAGE_HELLO) | OF(MESSAGE_SICK));
    g_autoptr(GPtrArray) goodbyes = choose(calls, OF(MESSAGE_GOODBYE));
    g_autoptr(GPtrArray) reports = choose(calls, OF(MESSAGE_REPORT));
    g_autoptr(GPtrArray) finishes = choose(calls, OF(MESSAGE_FINISH));
    g_autoptr(GPtrArray) claims = choose(calls, OF(MESSAGE_CLAIM));
    g_autoptr(cJSON) callers = agents_touch(store, terms, present, error);
    bool applied = callers != NULL;
    for (guint i = 0; applied && i < rare->len; i++)
        applied = answer_rare(answerer, rare->pdata[i], error);
    return applied && agents_leave(store, goodbyes, error) && leases_report(store, reports, error) &&
           leases_finish(store, terms, finishes, error) && claims_answer(store, terms, claims, error);
}

static void log_outcome(const struct answerer *answerer, const struct call *call)
{
    const cJSON *hello = call->type == MESSAGE_HELLO ? call->message : NULL;
    if (hello && json_get(call->reply, "error"))
        log_warning("refusing agent %.200s: %s", json_text(hello, "name"), json_text(call->reply, "error"));
    else if (hello)
        log_write(answerer->terms.tethered ? LOG_DEBUG : LOG_INFO, "agent %s joins with %s, for %s",
                  json_text(hello, "name"), json_text(hello, "device"), json_text(hello, "target"));
    if (call->quarantine)
        log_warning("%s of agent %s is quarantined: %s", json_text(call->quarantine, "device"),
                    json_text(call->quarantine, "name"), json_text(call->quarantine, "quarantine"));
}

static void clear_call(void *data)
{
    struct call *call = data;
    cJSON_Delete(call->reply);
    cJSON_Delete(call->quarantine);
}

/* The replies are kept only if the transaction commits. */
static bool answer_together(const struct answerer *answerer, struct request **requests, size_t count,
                            struct shoal_error *error)
{
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct call));
    g_array_set_clear_func(calls, clear_call);
    g_autoptr(cJSON) tokens =
        fleet_begin(answerer->store, &answerer->terms, error) ? look_up_tokens(answerer, requests, count, error) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct call call = admit(answerer, tokens, requests[i]);
        g_array_append_val(calls, call);
    }
    if (!store_end(answerer->store, tokens && apply(answerer, calls, error), error))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct call *call = &g_array_index(calls, struct call, i);
        log_outcome(answerer, call);
        requests[i]->reply = g_steal_pointer(&call->reply);
    }
    return true;
}

static cJSON *refusal(const struct answerer *answerer, const struct shoal_error *error)
{
    bool for_good = store_refused_values(answerer->store);
    log_write(for_good ? LOG_WARNING : LOG_DEBUG, "refusing a request: %s", error->text);
    return message_refusal(error->text, !for_good);
}

bool answer_leases(const struct answerer *answerer, struct request **requests, size_t count)
{
    struct shoal_error error;
    if (count == 0 || answer_together(answerer, requests, count, &error))
        return true;
    if (store_refused_values(answerer->store) && count > 1) {
        bool first = answer_leases(answerer, requests, count / 2);
        return answer_leases(answerer, requests + count / 2, count - count / 2) && first;
    }
    for (size_t i = 0; i < count; i++)
        requests[i]->reply = refusal(answerer, &error);
    return store_refused_values(answerer->store);
}

/* A fleet wants the same code at the same time, so `pieces` keeps the batch's replies that hold some. */
static bool fetch(const struct answerer *answerer, struct call *call, GHashTable *pieces, struct shoal_error *error)
{
    const cJSON *number = json_get(call->message, "piece");
    g_autofree char *name =
        g_strdup_printf("%s %.0f", json_text(call->message, "key"), number ? number->valuedouble : -1);
    const cJSON *earlier = g_hash_table_lookup(pieces, name);
    if (earlier) {
        cJSON_Delete(call->reply);
        call->reply = cJSON_Duplicate(earlier, true);
        return true;
    }
    bool fetched = code_fetch(answerer->store, &answerer->terms, call, error);
    if (fetched && json_get(call->reply, "hash"))
        g_hash_table_insert(pieces, g_steal_pointer(&name), call->reply);
    return fetched;
}

static bool look_up(const struct answerer *answerer, struct call *call, GHashTable *pieces, struct shoal_error *error)
{
    switch (call->type) {
    case MESSAGE_FETCH:
        return fetch(answerer, call, pieces, error);
    case MESSAGE_HISTORY:
        return history_answer(answerer->store, call, error);
    case MESSAGE_NEIGHBOURS:
        return lessons_answer(answerer->store, call, error);
    case MESSAGE_PREVIEW:
        return assign_preview(answerer->store, call, error);
    case MESSAGE_STOCK:
        return code_stock(answerer->store, call, error);
    case MESSAGE_KERNEL:
        return kernels_receive(answerer->store, call, error);
    default:
        return code_store(answerer->store, call, error);
    }
}

void answer_lookups(const struct answerer *answerer, struct request **requests, size_t count)
{
    struct shoal_error error;
    g_autoptr(cJSON) tokens = count > 0 ? look_up_tokens(answerer, requests, count, &error) : NULL;
    g_autoptr(GHashTable) pieces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        struct call call = admit(answerer, tokens, requests[i]);
        bool answered = tokens && (json_get(call.reply, "error") || look_up(answerer, &call, pieces, &error));
        requests[i]->reply = answered ? g_steal_pointer(&call.reply) : refusal(answerer, &error);
        clear_call(&call);
    }
}
