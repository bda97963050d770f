#include "agent/miopen/keeper.h"

#include "core/error.h"
#include "core/folder.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

struct charge {
    GPid group;
    char folder[PATH_MAX];
};

/* It keeps the agent's signals blocked, and leaves its process group, so that what ends the agent spares it. */
static void between_fork_and_exec(void *data G_GNUC_UNUSED)
{
    if (setpgid(0, 0) != 0)
        _exit(127);
}

bool keeper_start(struct keeper *keeper, GPid group, const char *folder, struct shoal_error *error)
{
    char *argv[] = {"/proc/self/exe", "shoal-agent", "--child", "keeper", NULL};
    struct charge charge = {.group = group};
    g_strlcpy(charge.folder, folder, sizeof charge.folder);
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes(NULL, argv, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDOUT_TO_DEV_NULL |
                                      G_SPAWN_STDERR_TO_DEV_NULL,
                                  between_fork_and_exec, NULL, &keeper->pid, &keeper->pipe, NULL, NULL, &cause))
        return shoal_fail(error, "cannot start the driver's keeper: %s", cause->message);
    return write(keeper->pipe, &charge, sizeof charge) == sizeof charge ||
           fail_errno(error, "cannot write to the driver's keeper");
}

void keeper_dismiss(struct keeper *keeper)
{
    if (keeper->pid <= 0)
        return;
    kill(keeper->pid, SIGKILL);
    while (waitpid(keeper->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(keeper->pipe);
    keeper->pid = 0;
}

bool keeper_child_run(struct shoal_error *error)
{
    struct charge charge;
    if (fread(&charge, sizeof charge, 1, stdin) != 1 || charge.group <= 1 || getchar() != EOF)
        return shoal_fail(error, "only an agent starts a keeper");
    charge.folder[sizeof charge.folder - 1] = '\0';
    kill(-charge.group, SIGKILL);
    /* A process that is being killed may still finish making a file. */
    for (int attempt = 0; attempt < 20; attempt++, g_usleep(G_USEC_PER_SEC / 20))
        if (folder_remove(charge.folder, error))
            return true;
    return false;
}
