/* shoal tune: serve, a local agent, submit, wait and export, over the real transport and the real database. */
#include "coordinator/cli/export.h"
#include "coordinator/cli/file_output.h"
#include "coordinator/cli/http.h"
#include "coordinator/cli/local_agent.h"
#include "coordinator/cli/output.h"
#include "coordinator/cli/pins.h"
#include "coordinator/cli/summary.h"
#include "coordinator/cli/watch.h"
#include "coordinator/dispatch/dispatcher.h"
#include "coordinator/store/agents.h"
#include "coordinator/store/campaigns.h"
#include "coordinator/store/results.h"
#include "coordinator/store/submit.h"
#include "core/folder.h"
#include "core/log.h"
#include "core/plural.h"
#include "core/sort.h"
#include "core/stop.h"

/* Each distinct target of the agent's, with its compiler and solver versions, in a fixed order. */
static char *abilities(struct store *store, const char *name, struct shoal_error *error)
{
    g_autoptr(cJSON) agents = agents_list(store, error);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    if (!agents)
        return NULL;
    const cJSON *agent = NULL;
    cJSON_ArrayForEach (agent, agents) {
        g_autofree char *pins = pins_text(agent);
        g_autofree char *line = g_strconcat(json_text(agent, "target"), " ", pins, NULL);
        if (g_str_equal(json_text(agent, "name"), name) &&
            !g_ptr_array_find_with_equal_func(lines, line, g_str_equal, NULL))
            g_ptr_array_add(lines, g_steal_pointer(&line));
    }
    g_ptr_array_sort(lines, compare_texts);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

/* NAME, NAME-2 and so on. A cancelled campaign is passed over, and with --force so is any that has ended. */
static char *first_usable(const struct invocation *invocation, const char *first, struct shoal_error *error)
{
    for (int number = 1;; number++) {
        g_autofree char *name = number == 1 ? g_strdup(first) : g_strdup_printf("%s-%d", first, number);
        g_autoptr(cJSON) status = campaigns_find(invocation->store, name, error);
        if (!status)
            return NULL;
        bool spent = invocation->options->force ? campaign_has_ended(status)
                                                : g_str_equal(json_text(status, "state"), "cancelled");
        if (!json_get(status, "name") || !spent)
            return g_steal_pointer(&name);
    }
}

/* The same command finds the same campaign again. Other problems, options, targets or versions make another. */
static char *default_name(const struct invocation *invocation, const struct submission *submission,
                          struct shoal_error *error)
{
    g_autofree char *offered = abilities(invocation->store, submission->like_agent, error);
    if (!offered)
        return NULL;
    g_autofree char *digest = submission_digest(submission);
    g_autofree char *both = g_strconcat(digest, offered, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    g_autofree char *stem = g_path_get_basename(invocation->options->arguments[0]);
    char *ending = strrchr(stem, '.');
    if (ending)
        *ending = '\0';
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.", '_');
    g_autofree char *first = g_strdup_printf("%.64s-%.8s", g_ascii_isalnum(stem[0]) ? stem : "tune", hash);
    return first_usable(invocation, first, error);
}

static cJSON *submit_for(const struct invocation *invocation, const struct local_agent *agent,
                         struct shoal_error *error)
{
    const struct options *options = invocation->options;

    struct submission submission = {
        .settings = options->settings, .problems = invocation->problems, .like_agent = local_agent_name(agent)};
    g_autofree char *name = options->name ? g_strdup(options->name) : default_name(invocation, &submission, error);
    submission.name = name;
    cJSON *campaign = name ? submit(invocation->store, &submission, error) : NULL;
    const cJSON *target = NULL;
    cJSON_ArrayForEach (target, json_get(campaign, "targets")) {
        g_autofree char *pins = pins_summary(target);
        log_info("%s campaign %s: %.0f job%s on %s; %s", json_flag(campaign, "created") ? "starting" : "resuming", name,
                 json_number(target, "jobs"), plural(json_number(target, "jobs")), json_text(target, "target"), pins);
    }
    return campaign;
}

/* Ends the wait when nothing could end the campaign. */
static bool check_prospects(void *agent, const cJSON *status, struct shoal_error *error)
{
    if (!local_agent_check(agent, error))
        return false;
    if (g_str_equal(json_text(status, "state"), "paused") || json_number(json_get(status, "jobs"), "running") > 0)
        return true;
    bool in_sight = false; /* the agent itself is not, for a moment after the host has slept */
    const cJSON *blocked = NULL;
    const cJSON *target = NULL;
    cJSON_ArrayForEach (target, json_get(status, "targets")) {
        in_sight = in_sight || json_number(target, "agents_of_target") > 0;
        if (json_number(target, "queued") > 0 && json_number(target, "agents") > 0)
            return true;
        if (json_number(target, "queued") > 0)
            blocked = target;
    }
    const char *obstacle = in_sight ? cJSON_GetStringValue(json_get(blocked, "obstacle")) : NULL;
    return !obstacle || shoal_fail(error, "campaign %s cannot go on with %s: %s", json_text(status, "name"),
                                   json_text(blocked, "target"), obstacle);
}

static void warn_of_other_versions(const cJSON *status)
{
    const cJSON *target = NULL;
    cJSON_ArrayForEach (target, json_get(status, "targets"))
        if (json_number(target, "agents") + json_number(target, "quarantined") == 0 && json_get(target, "unlike"))
            log_warning("the results for %s are of other solver versions or another compiler than this host now has; "
                        "give another --name to tune afresh",
                        json_text(target, "target"));
}

/* Returns the ended campaign's status. */
static cJSON *run_campaign(const struct invocation *invocation, struct shoal_error *error)
{
    g_autofree char *token = g_uuid_string_random();
    g_autofree char *url = g_strconcat("abstract://shoal-", token, NULL);
    const struct dispatcher_options settings = {.listener = {.url = url, .own_user = true},
                                                .admission = ADMIT_ANYONE,
                                                .lease_s = DEFAULT_LEASE_S,
                                                .cache_bytes = invocation->options->cache_bytes,
                                                .descriptions = invocation->descriptions};
    struct dispatcher *dispatcher = dispatcher_new(invocation->store, &settings, error);
    struct local_agent *agent =
        dispatcher ? local_agent_start(invocation->options, url, invocation->stop, error) : NULL;
    g_autoptr(cJSON) campaign = agent ? submit_for(invocation, agent, error) : NULL;
    cJSON *status = NULL;
    if (campaign) {
        dispatcher_choose_campaign(dispatcher, json_text(campaign, "id"));
        status = watch_campaign(invocation, json_text(campaign, "name"), check_prospects, agent, error);
        if (!status && stop_asked(invocation->stop))
            shoal_error_set(error, "interrupted; the same command resumes campaign %s", json_text(campaign, "name"));
    }
    warn_of_other_versions(status);
    local_agent_stop(agent);
    dispatcher_free(dispatcher);
    return status;
}

/* The table comes before any failure to write the files, and the results are in the database either way. */
static bool report(const struct invocation *invocation, cJSON *status, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const char *name = json_text(status, "name");
    g_autoptr(cJSON) results = results_list(invocation->store, name, NULL, error);
    if (!results)
        return false;
    if (json_number(status, "reused_results") > 0)
        log_info("results reused from other campaigns: %.0f; --force measures afresh",
                 json_number(status, "reused_results"));
    if (!options->json) {
        summary_print_results(results, true);
        if (!summary_print_unsolved(invocation->store, status, error))
            return false;
        putchar('\n');
    }
    g_autoptr(cJSON) files = export_write(invocation, name, error);
    if (!files)
        return false;
    if (!files->child)
        log_info("there are no results, so no file was written");
    if (options->json) {
        cJSON_AddItemToObject(status, "results", g_steal_pointer(&results));
        cJSON_AddItemToObject(status, "files", g_steal_pointer(&files));
        print_json(status);
    } else {
        file_output_print(files, false);
    }
    g_autofree char *quoted = g_shell_quote(name);
    if (json_get(options->settings, "engine") && json_number(json_get(status, "jobs"), "done") > 0)
        log_info("to give these results to an application of this user: shoal export %s --install-user", quoted);
    return true;
}

static bool has_miopen_log(const GPtrArray *problems)
{
    for (guint i = 0; i < problems->len; i++)
        if (((const struct listed_problem *)problems->pdata[i])->logged)
            return true;
    return false;
}

bool command_tune(const struct invocation *invocation, struct shoal_error *error)
{
    if (!json_get(invocation->options->settings, "engine") && has_miopen_log(invocation->problems))
        log_warning("this is a log of MIOpen's, but the results will serve libshoal only; to speed up an application "
                    "that uses MIOpen, give --engine miopen");
    if ((invocation->options->certificate || invocation->options->insecure) && !invocation->options->http)
        return shoal_fail(error, "--cert, --key and --insecure need --http");
    struct web *web = NULL;
    if (!folder_make(invocation->options->out, 0777, error) || !http_start(invocation, false, &web, error))
        return false;
    g_autoptr(cJSON) status = run_campaign(invocation, error);
    bool done = status && report(invocation, status, error) && watch_verdict(status, error);
    web_free(web);
    return done;
}
