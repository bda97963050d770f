#include "core/message.h"

#include "core/array.h"
#include "core/error.h"
#include "core/message_fields.h"

// clang-format off
static const struct field hello[] = {
    {"name", .kind = TEXT},
    {"device", .kind = TEXT},
    {"builder", .kind = FLAG, .optional = true}, /* it only compiles ahead */
    {"engine", .kind = TEXT, .optional = true},  /* shoal, or miopen */
    {"target", .kind = TARGETS},
    {"model", .kind = TEXT},
    {"driver", .kind = TEXT},
    {"compiler", .kind = TEXT},
    {"solvers", .kind = TEXTS}, /* name: version */
    {"operators", .kind = TEXTS},
    {0},
};

static const struct field job[] = {
    {"id", .kind = DIGITS},
    {"token", .kind = DIGITS}, /* 0 for a builder or in a preview: there is no lease */
    {"campaign", .kind = TEXT},
    {"key", .kind = TEXT},
    {"target", .kind = TARGET},
    {"solvers", .kind = TEXTS},
    {"search", .kind = TEXT},
    {"seed", .kind = DIGITS},
    {"budget", .kind = NUMBER, .optional = true}, /* with none, a smart search stops by itself */
    {"time_limit_s", .kind = NUMBER, .optional = true},
    {"searched_s", .kind = NUMBER}, /* of that limit, under earlier leases */
    {"max_workspace", .kind = DIGITS, .optional = true},
    {"deterministic", .kind = FLAG},
    {"cache_mode", .kind = TEXT},   /* warm or cold */
    {"history", .kind = FLAG},      /* there may be some */
    {"command", .kind = TEXTS, .optional = true}, /* for the MIOpen engine: the driver's verb and flags */
    {"inexpressible", .kind = TEXT, .optional = true}, /* or why there are none */
    {0},
};

static const struct field claim[] = {
    {"wait", .kind = FLAG, .optional = true}, /* a reply with no job may be held back until there is news */
    {"busy", .kind = FLAG, .optional = true}, /* the other engine has the device, so it takes no job now */
    {0},
};

static const struct field claim_reply[] = {
    {"known", .kind = FLAG}, /* false: say hello first */
    {"idle", .kind = FLAG},  /* no job that this device could take is queued or running */
    {"drained", .kind = FLAG, .optional = true},    /* it is to leave */
    {"quarantine", .kind = TEXT, .optional = true}, /* why it gets no job for now */
    {"job", .kind = OBJECT, .optional = true, .members = job},
    {0},
};

static const struct field trial[] = {
    {"number", .kind = NUMBER}, /* from 1 under each lease */
    {"solver", .kind = TEXT},
    {"config", .kind = TEXT},
    {"outcome", .kind = TEXT},
    {"time_ms", .kind = NUMBER, .optional = true},
    {"message", .kind = TEXT, .optional = true},
    {0},
};

static const struct field report[] = {
    {"job", .kind = DIGITS},
    {"token", .kind = DIGITS},
    {"progress", .kind = NUMBER, .optional = true}, /* from 0 to 1 */
    {"searched_s", .kind = NUMBER, .optional = true},
    {"measured_s", .kind = NUMBER, .optional = true}, /* all that the device has spent running kernels */
    {"trials", .kind = OBJECTS, .members = trial},
    {0},
};

static const struct field result[] = {
    {"solver", .kind = TEXT},
    {"config", .kind = TEXT},
    {"time_ms", .kind = NUMBER},
    {"spread", .kind = NUMBER, .optional = true}, /* of the final samples, relative to the time */
    {"default_config", .kind = TEXT},
    {"default_ms", .kind = NUMBER, .optional = true}, /* absent when the default config failed */
    {"workspace", .kind = DIGITS},
    {"deterministic", .kind = FLAG},
    {"error", .kind = NUMBER},
    {"cache_mode", .kind = TEXT},
    {"trials", .kind = NUMBER}, /* that it was chosen from, the history's included */
    {"complete", .kind = FLAG}, /* those were the whole space */
    {"narrowed", .kind = FLAG}, /* the job's constraints kept configs out of that space */
    {"lesson", .kind = LESSON, .optional = true}, /* for the searches of similar problems. Only agents read it */
    {"algorithm", .kind = TEXT, .optional = true}, /* exactly for MIOpen's solvers */
    {"kernels", .kind = HASHES, .optional = true}, /* the digests of its code objects, all of which have been brought */
    {0},
};

static const struct field reason[] = {
    {"solver", .kind = TEXT},
    {"reason", .kind = TEXT},
    {0},
};

static const struct field reused[] = {{"solver", .kind = TEXT}, {"result", .kind = DIGITS}, {0}};

static const struct field finish[] = {
    {"job", .kind = DIGITS},
    {"token", .kind = DIGITS},
    {"state", .kind = TEXT},
    {"message", .kind = TEXT, .optional = true},
    {"suspect", .kind = FLAG, .optional = true}, /* a sick device could fail it in this way */
    {"measured_s", .kind = NUMBER, .optional = true}, /* as in a report */
    {"trials", .kind = OBJECTS, .optional = true, .members = trial},
    {"results", .kind = OBJECTS, .members = result},
    {"reused", .kind = OBJECTS, .optional = true, .members = reused}, /* from the history */
    {"reasons", .kind = OBJECTS, .members = reason},                  /* why each other solver has no result */
    {"probe_ms", .kind = NUMBER, .optional = true}, /* the device's undisturbed time for the probe */
    {"disturbed", .kind = FLAG, .optional = true},  /* the probe was still slow when the job was last measured */
    {"cut_short", .kind = FLAG, .optional = true},  /* MIOpen's search crashed or hung, so there may be faster ones */
    {"next", .kind = FLAG, .optional = true},                         /* it is a claim too */
    {0},
};

static const struct field lease_reply[] = {
    {"held", .kind = FLAG},
    {"job", .kind = OBJECT, .optional = true, .members = job}, /* the next */
    {0},
};

static const struct field sick[] = {{"job", .kind = DIGITS}, {"token", .kind = DIGITS}, {"cause", .kind = TEXT}, {0}};

static const struct field history[] = {{"job", .kind = DIGITS}, {"skip", .kind = NUMBER}, {0}};

static const struct field fact[] = {
    {"kind", .kind = TEXT}, /* in this order: a "result" to reuse, a "winner" of the base, "standing", "trial" */
    {"solver", .kind = TEXT},
    {"config", .kind = TEXT},
    {"result", .kind = DIGITS, .optional = true},
    {"trials", .kind = NUMBER, .optional = true},  /* a result's */
    {"outcome", .kind = TEXT, .optional = true},   /* a trial's */
    {"time_ms", .kind = NUMBER, .optional = true}, /* a result's or a trial's */
    {0},
};

static const struct field history_reply[] = {{"facts", .kind = OBJECTS, .members = fact}, {"more", .kind = FLAG}, {0}};

static const struct field fetch[] = {
    {"key", .kind = HASH},
    {"piece", .kind = NUMBER, .optional = true}, /* from 0. With none it asks only whether the code is there */
    {0},
};

static const struct field fetch_reply[] = {
    {"hash", .kind = HASH, .optional = true}, /* of the whole, if it is there */
    {"pieces", .kind = NUMBER, .optional = true},
    {"data", .kind = TEXT, .optional = true}, /* base64 */
    {"wait", .kind = FLAG},                   /* another agent is compiling it */
    {0},
};

static const struct field piece[] = {
    {"hash", .kind = HASH}, /* of the whole, which is checked when the last piece comes */
    {"number", .kind = NUMBER},
    {"pieces", .kind = NUMBER},
    {"data", .kind = TEXT},
    {0},
};

static const struct field store[] = {
    {"key", .kind = HASH},
    {"piece", .kind = OBJECT, .optional = true, .members = piece}, /* absent when it did not compile */
    {0},
};

static const struct field kernel_piece[] = {
    {"name", .kind = TEXT},
    {"arguments", .kind = TEXT},
    {"hash", .kind = TEXT},
    {"uncompressed_size", .kind = DIGITS},
    {"number", .kind = NUMBER},
    {"pieces", .kind = NUMBER},
    {"data", .kind = TEXT},
    {0},
};

static const struct field kernel[] = {
    {"job", .kind = DIGITS},
    {"token", .kind = DIGITS},
    {"digest", .kind = HASH}, /* of a piece's first four fields, each with a newline, and the whole blob */
    {"piece", .kind = OBJECT, .optional = true, .members = kernel_piece},
    {0},
};

static const struct field kernel_reply[] = {{"held", .kind = FLAG}, {"kept", .kind = FLAG}, {0}}; /* lease; kernel */

static const struct field about_job[] = {{"job", .kind = DIGITS}, {0}};

static const struct field neighbour[] = {
    {"key", .kind = TEXT},
    {"dimensions", .kind = NUMBERS}, /* in the order of the operator's description */
    {"cost", .kind = NUMBER},
    {"lessons", .kind = TEXTS}, /* solver: lesson */
    {0},
};

static const struct field neighbours_reply[] = {
    {"neighbours", .kind = OBJECTS, .members = neighbour}, /* nearest first */
    {"built", .kind = FLAG, .optional = true},             /* a builder has been given the job */
    {0},
};

static const struct field preview_reply[] = {{"job", .kind = OBJECT, .optional = true, .members = job}, {0}};

static const struct field stock[] = {{"keys", .kind = HASHES}, {0}};
static const struct field stock_reply[] = {{"held", .kind = HASHES}, {0}}; /* or being compiled */

static const struct field envelope[] = {
    {"type", .kind = TEXT},
    {"agent", .kind = UUID},
    {"access_token", .kind = TEXT, .optional = true},
    {0},
};

static const struct field hello_reply[] = {
    {"lease_s", .kind = NUMBER},
    {"probe_ms", .kind = NUMBER, .optional = true}, /* the median of other such devices */
    {0},
};

static const struct field refusal[] = {{"error", .kind = TEXT}, {"retry", .kind = FLAG}, {0}};
static const struct field nothing[] = {{0}};

static const struct {
    const char *name;
    const struct field *request, *reply;
} types[] = {
    [MESSAGE_HELLO] = {"hello", hello, hello_reply},
    [MESSAGE_CLAIM] = {"claim", claim, claim_reply},
    [MESSAGE_REPORT] = {"report", report, lease_reply},
    [MESSAGE_FINISH] = {"finish", finish, lease_reply},
    [MESSAGE_SICK] = {"sick", sick, nothing},
    [MESSAGE_GOODBYE] = {"goodbye", nothing, nothing},
    [MESSAGE_HISTORY] = {"history", history, history_reply},
    [MESSAGE_FETCH] = {"fetch", fetch, fetch_reply},
    [MESSAGE_STORE] = {"store", store, nothing},
    [MESSAGE_NEIGHBOURS] = {"neighbours", about_job, neighbours_reply},
    [MESSAGE_PREVIEW] = {"preview", about_job, preview_reply},
    [MESSAGE_STOCK] = {"stock", stock, stock_reply},
    [MESSAGE_KERNEL] = {"kernel", kernel, kernel_reply},
};
// clang-format on

static bool check_request(const cJSON *message, enum message_type *type, struct shoal_error *error)
{
    if (json_number(message, "protocol") != PROTOCOL_VERSION)
        return shoal_fail(error, "it is in protocol version %g, and this coordinator speaks version %d",
                          json_number(message, "protocol"), PROTOCOL_VERSION);
    if (!fields_check(message, envelope, error))
        return false;
    for (int i = 0; i < COUNT(types); i++) {
        if (g_str_equal(json_text(message, "type"), types[i].name)) {
            *type = (enum message_type)i;
            return fields_check(message, types[i].request, error);
        }
    }
    return shoal_fail(error, "its type \"%.40s\" is unknown", json_text(message, "type"));
}

cJSON *message_new(enum message_type type, const char *agent)
{
    cJSON *message = cJSON_CreateObject();
    cJSON_AddNumberToObject(message, "protocol", PROTOCOL_VERSION);
    json_add_text(message, "type", types[type].name);
    json_add_text(message, "agent", agent);
    return message;
}

cJSON *message_read(const char *text, size_t size, enum message_type *type, struct shoal_error *error)
{
    if (size > MESSAGE_MAX_BYTES) {
        shoal_error_set(error, "bad request: it has %zu bytes, and the limit is %d", size, MESSAGE_MAX_BYTES);
        return NULL;
    }
    g_autoptr(cJSON) message = json_parse(text, size, error);
    if (message && check_request(message, type, error))
        return g_steal_pointer(&message);
    error_prepend(error, "bad request");
    return NULL;
}

cJSON *message_read_reply(const char *text, size_t size, enum message_type type, struct shoal_error *error)
{
    g_autoptr(cJSON) reply = json_parse(text, size, error);
    if (reply && fields_check(reply, json_get(reply, "error") ? refusal : types[type].reply, error))
        return g_steal_pointer(&reply);
    error_prepend(error, "bad reply to %s", types[type].name);
    return NULL;
}

cJSON *message_refusal(const char *cause, bool retry)
{
    cJSON *reply = cJSON_CreateObject();
    json_add_text(reply, "error", cause);
    cJSON_AddBoolToObject(reply, "retry", retry);
    return reply;
}
