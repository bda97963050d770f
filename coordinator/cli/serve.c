/* shoal serve */
#include "coordinator/cli/commands.h"
#include "coordinator/cli/output.h"
#include "coordinator/dispatch/dispatcher.h"
#include "core/error.h"
#include "core/log.h"
#include "core/message.h"
#include "core/stop.h"

static bool stays_on_this_host(const char *url)
{
    return g_regex_match_simple("^((ipc|abstract)://.+|tcp[46]?://(127(\\.\\d+){3}|localhost|\\[::1\\]):\\d+)$", url, 0,
                                0);
}

bool command_serve(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const char *url = options->listen ? options->listen : DEFAULT_COORDINATOR_URL;
    if (!strstr(url, "://"))
        return shoal_fail(error, "--listen takes a URL such as " DEFAULT_COORDINATOR_URL ", not \"%s\"", url);
    if (!options->insecure && !stays_on_this_host(url))
        return shoal_fail(error,
                          "%s is not a loopback address with a port, and agents are not authenticated: give "
                          "--insecure if you trust everyone who can reach it",
                          url);
    struct dispatcher *dispatcher =
        dispatcher_new(invocation->store, &(struct dispatcher_options){url, options->lease_s, false}, error);
    if (!dispatcher)
        return false;
    if (options->json) {
        g_autoptr(cJSON) place = cJSON_CreateObject();
        json_add_text(place, "url", dispatcher_url(dispatcher));
        print_json(place);
    } else {
        print_line("%s", dispatcher_url(dispatcher));
    }
    bool told = fflush(stdout) == 0 || fail_errno(error, "cannot write the output");
    log_info("serving; start agents with: shoal-agent --coordinator %s", dispatcher_url(dispatcher));
    while (told && !stop_wait(invocation->stop, -1))
        continue;
    dispatcher_free(dispatcher);
    return told;
}
