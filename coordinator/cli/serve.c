/* shoal serve */
#include "coordinator/cli/certificate.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/http.h"
#include "coordinator/cli/output.h"
#include "coordinator/dispatch/dispatcher.h"
#include "coordinator/store/access.h"
#include "core/error.h"
#include "core/log.h"
#include "core/stop.h"
#include "core/url.h"

#include <sys/resource.h>

static bool check_tokens(struct store *store, struct shoal_error *error)
{
    g_autoptr(cJSON) tokens = access_list(store, error);
    for (const cJSON *token = tokens ? tokens->child : NULL; token; token = token->next)
        if (!json_flag(token, "read_only"))
            return true;
    return tokens && shoal_fail(error, "the database has no token, so no agent could join: "
                                       "shoal access init or shoal access add makes one");
}

static bool check_access(const struct invocation *invocation, const char *url, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    if (!strstr(url, "://"))
        return shoal_fail(error, "--listen takes a URL such as " DEFAULT_COORDINATOR_URL ", not \"%s\"", url);
    if (url_is_tls(url) && !options->certificate)
        return shoal_fail(error, "%s needs --cert and --key; shoal access init makes them", url);
    if (url_is_tls(url))
        return certificate_check(options->certificate, options->key, error) &&
               (options->insecure || check_tokens(invocation->store, error));
    if (options->certificate && !options->http)
        return shoal_fail(error, "--cert and --key need --http, or a --listen URL that begins with tls+tcp://, not %s",
                          url);
    return options->insecure || url_stays_on_host(url) ||
           shoal_fail(error,
                      "%s is not a loopback address with a port, and agents run each other's code: listen on "
                      "tls+tcp:// with what shoal access init makes, or give --insecure if you trust everyone who can "
                      "reach it",
                      url);
}

/* Each agent takes a descriptor, and the usual soft limit is 1,024. */
static bool allow_many_agents(struct shoal_error *error)
{
    struct rlimit files;
    return (getrlimit(RLIMIT_NOFILE, &files) == 0 &&
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) == 0) ||
           fail_errno(error, "cannot raise the limit of open files");
}

bool command_serve(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const char *url = options->listen ? options->listen : DEFAULT_COORDINATOR_URL;
    const struct dispatcher_options settings = {
        .listener = {url, url_is_tls(url) ? options->certificate : NULL, options->key, false},
        .admission = options->insecure ? ADMIT_ANYONE
                     : url_is_tls(url) ? ADMIT_TOKENS
                                       : ADMIT_ANYONE_UNTIL_TOKENS,
        .lease_s = options->lease_s,
        .cache_bytes = options->cache_bytes,
        .descriptions = invocation->descriptions,
    };
    struct web *web = NULL;
    if (!check_access(invocation, url, error) || !allow_many_agents(error) ||
        !http_start(invocation, url_is_tls(url), &web, error))
        return false;
    struct dispatcher *dispatcher = dispatcher_new(invocation->store, &settings, error);
    if (!dispatcher) {
        web_free(web);
        return false;
    }
    g_autoptr(cJSON) place = cJSON_CreateObject();
    json_add_text(place, "url", dispatcher_url(dispatcher));
    json_add_text(place, "http", web ? web_url(web) : NULL);
    print_outcome(options->json, place, "%s", dispatcher_url(dispatcher));
    bool told = fflush(stdout) == 0 || fail_errno(error, "cannot write the output");
    log_info("serving agents at %s", dispatcher_url(dispatcher));
    while (told && !stop_wait(invocation->stop, -1))
        continue;
    dispatcher_free(dispatcher);
    web_free(web);
    return told;
}
