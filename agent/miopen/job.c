#include "agent/miopen/job.h"

#include "agent/link/finish.h"
#include "agent/link/upload.h"
#include "agent/miopen/solo.h"
#include "agent/miopen/survey.h"
#include "core/log.h"
#include "core/stop.h"

static cJSON *upload_kernels(struct inquiry *inquiry, const struct perfdb *kernels)
{
    cJSON *digests = cJSON_CreateArray();
    if (kernels->kernels->len > MESSAGE_MAX_STOCK_KEYS)
        log_warning("%s: only %d of a solver's code objects are kept", inquiry->key, MESSAGE_MAX_STOCK_KEYS);
    for (guint i = 0; i < MIN(kernels->kernels->len, MESSAGE_MAX_STOCK_KEYS) && inquiry_goes_on(inquiry); i++) {
        g_autofree char *digest = upload_kernel(inquiry->lease, perfdb_kernel(kernels, i));
        if (digest)
            cJSON_AddItemToArray(digests, cJSON_CreateString(digest));
    }
    return digests;
}

/* MIOpen times a default config once and in another way, which does not compare with the driver's average. */
static void add_result(struct inquiry *inquiry, const struct contender *contender, cJSON *finish)
{
    g_autofree char *workspace = g_strdup_printf("%" G_GUINT64_FORMAT, contender->workspace);
    cJSON *result = json_append_object(json_get(finish, "results"));
    json_add_text(result, "solver", contender->solver);
    json_add_text(result, "algorithm", contender->algorithm);
    json_add_text(result, "config", contender->params ? contender->params : "");
    cJSON_AddNumberToObject(result, "time_ms", contender->time_ms);
    json_add_text(result, "default_config", "");
    json_add_text(result, "workspace", workspace);
    cJSON_AddNumberToObject(result, "error", contender->error);
    json_add_text(result, "cache_mode", "warm");
    cJSON_AddNumberToObject(result, "trials", CLAMP(contender->configs, 1, G_MAXINT));
    cJSON_AddFalseToObject(result, "deterministic");
    cJSON_AddFalseToObject(result, "complete");
    cJSON_AddFalseToObject(result, "narrowed");
    cJSON_AddItemToObject(result, "kernels", upload_kernels(inquiry, contender->kernels));
    log_info("%s: %s %.4g ms", inquiry->key, contender->solver, contender->time_ms);
}

static void set_unsupported(const struct inquiry *inquiry, cJSON *finish)
{
    uint64_t least = 0;
    for (guint i = 0; i < inquiry->contenders->len; i++) {
        uint64_t workspace = ((const struct contender *)inquiry->contenders->pdata[i])->workspace;
        least = workspace > 0 && (least == 0 || workspace < least) ? workspace : least;
    }
    finish_set_unsupported(finish, least > 0, least);
}

static void tune(struct inquiry *inquiry, cJSON *finish)
{
    bool compared = survey_run(inquiry);
    if (compared)
        solo_choose_record(inquiry);
    for (guint i = 0; i < inquiry->contenders->len && inquiry_goes_on(inquiry); i++) {
        struct contender *contender = inquiry->contenders->pdata[i];
        if (contender->time_ms == 0)
            contender_rule_out(contender, contender->empty_space ? "it has no config to search"
                                                                 : "the driver did not come to compare the solvers");
        if (contender->reason)
            finish_add_reason(finish, contender->solver, contender->reason);
        else
            add_result(inquiry, contender, finish);
    }
    cJSON_AddBoolToObject(finish, "cut_short", inquiry->cut_short);
    if (json_get(finish, "results")->child) {
        finish_set_state(finish, "done", NULL);
    } else if (inquiry->failure || (compared && inquiry->contenders->len == 0)) {
        finish_set_state(finish, "failed",
                         inquiry->failure ? inquiry->failure : "the driver named no solver, and wrote no find-db");
        cJSON_AddBoolToObject(finish, "suspect", inquiry->suspect);
    } else if (inquiry->unsupported) {
        finish_set_state(finish, "unsupported", inquiry->unsupported);
    } else {
        set_unsupported(inquiry, finish);
    }
}

bool miopen_job_run(const struct driver *driver, const struct assignment *assignment, cJSON **finish,
                    struct shoal_error *error)
{
    g_auto(inquiry_t) inquiry = inquiry_start(driver, assignment->job, assignment->lease);
    g_autoptr(cJSON) request = finish_new(assignment->lease);
    if (assignment->facts->child) { /* the history of such a job is a record to reuse, or nothing */
        cJSON_ReplaceItemInObjectCaseSensitive(request, "reused", cJSON_Duplicate(assignment->facts, true));
        finish_set_state(request, "done", NULL);
    } else if (!*inquiry.command) {
        g_autofree char *message =
            g_strconcat("MIOpenDriver cannot express it: ", json_text(assignment->job, "inexpressible"), NULL);
        finish_set_state(request, "unsupported", message);
    } else {
        tune(&inquiry, request);
    }
    *finish = inquiry_goes_on(&inquiry) ? g_steal_pointer(&request) : NULL;
    if (g_str_equal(json_text(*finish, "state"), "failed"))
        log_warning("%s: %s", inquiry.key, json_text(*finish, "message"));
    if (inquiry.sick)
        *error = inquiry.error;
    return !inquiry.sick || stop_asked(driver->stop);
}
