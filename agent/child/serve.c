#include "agent/child/serve.h"

#include "agent/child/child.h"
#include "core/error.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* The group takes in any compiler that is running. */
static void end_group(int number G_GNUC_UNUSED)
{
    kill(-getpid(), SIGKILL);
}

static bool answer(const struct child_action *actions, void *state, const struct frame *request, struct frame *reply,
                   struct shoal_error *error)
{
    const char *name = json_text(request->head, "do");
    for (; actions->name; actions++)
        if (g_str_equal(actions->name, name))
            return actions->handle(state, request, reply, error);
    return shoal_fail(error, "the child cannot \"%s\"", name);
}

bool child_serve(const struct child_action *actions, void *state, struct shoal_error *error)
{
    /* Crashes are routine here, and a core dump of each would cost seconds. */
    if (signal(CHILD_DEATH_SIGNAL, end_group) == SIG_ERR || setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) != 0 ||
        prctl(PR_SET_NAME, "shoal-agent") != 0 || fcntl(CHILD_SOCKET, F_SETFD, FD_CLOEXEC) != 0)
        return fail_errno(error, "--child is for the agent's own use");
    const struct channel channel = {.socket = CHILD_SOCKET, .stop = -1};
    for (;;) {
        SCOPED_FRAME request = {0};
        SCOPED_FRAME reply = {.head = cJSON_CreateObject()};
        struct shoal_error failure;
        if (frame_receive(&channel, &request) != TRANSFER_DONE)
            return true;
        if (!answer(actions, state, &request, &reply, &failure))
            json_add_text(reply.head, "error", failure.text);
        if (frame_send(&channel, &reply) != TRANSFER_DONE)
            return true;
    }
}
