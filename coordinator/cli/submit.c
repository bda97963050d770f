/* shoal submit */
#include "coordinator/store/submit.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/output.h"
#include "coordinator/cli/pins.h"
#include "core/plural.h"

bool command_submit(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;

    const struct submission submission = {.name = options->name,
                                          .settings = options->settings,
                                          .problems = invocation->problems,
                                          .targets = options->targets,
                                          .like_agent = options->like_agent,
                                          .priority = options->priority};
    g_autoptr(cJSON) campaign = submit(invocation->store, &submission, error);
    if (!campaign)
        return false;
    if (options->json) {
        print_json(campaign);
        return true;
    }
    print_line("%s campaign %s", json_flag(campaign, "created") ? "Submitted" : "There is already this", options->name);
    const cJSON *target = NULL;
    cJSON_ArrayForEach (target, json_get(campaign, "targets")) {
        g_autofree char *pins = pins_summary(target);
        print_line("  %s: %.0f job%s; %s", json_text(target, "target"), json_number(target, "jobs"),
                   plural(json_number(target, "jobs")), pins);
    }
    return true;
}
