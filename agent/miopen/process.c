#include "agent/miopen/process.h"

#include "agent/miopen/keeper.h"
#include "core/clock.h"
#include "core/stop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STREAMS = 2,
    LONGEST_LINE = 2048,
    READ_BYTES = 1 << 16,
    LAST_READS = 32, /* empty the largest pipe, and end even if a process outside the group goes on writing */
    LOOK_EVERY_MS = 100,
    LOOK_FOR_EXIT_MS = 2,
};

struct process {
    const struct process_plan *plan;
    GPid pid;
    struct pollfd pipes[STREAMS]; /* -1 once closed */
    GString *lines[STREAMS];      /* the ones that have not ended */
    gint64 stage_began, last_heard;
};

static void between_fork_and_exec(void *data G_GNUC_UNUSED)
{
    stop_prepare_child(SIGKILL);
    if (setpgid(0, 0) != 0)
        _exit(127);
}

static void end_line(struct process *process, GString *line)
{
    if (line->len > 0 && process->plan->hear(process->plan->data, g_strchomp(line->str)))
        process->stage_began = g_get_monotonic_time();
    g_string_truncate(line, 0);
}

static void close_stream(struct process *process, int stream)
{
    end_line(process, process->lines[stream]);
    if (process->pipes[stream].fd >= 0)
        close(process->pipes[stream].fd);
    process->pipes[stream].fd = -1;
}

static void read_stream(struct process *process, int stream)
{
    char bytes[READ_BYTES];
    GString *line = process->lines[stream];
    ssize_t count = read(process->pipes[stream].fd, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EINTR))
        close_stream(process, stream);
    process->last_heard = g_get_monotonic_time();
    for (ssize_t i = 0; i < count; i++) {
        if (bytes[i] == '\n')
            end_line(process, line);
        else if (bytes[i] != '\0' && line->len < LONGEST_LINE)
            g_string_append_c(line, bytes[i]);
    }
}

/* Returns whether there was anything. */
static bool read_streams(struct process *process, int wait_ms)
{
    bool ready = poll(process->pipes, STREAMS, wait_ms) > 0;
    for (int stream = 0; ready && stream < STREAMS; stream++)
        if (process->pipes[stream].revents)
            read_stream(process, stream);
    return ready;
}

/* It is left unreaped, so that its group's number cannot go to another. */
static bool has_exited(const struct process *process)
{
    siginfo_t child = {0};
    return waitid(P_PID, (id_t)process->pid, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid != 0;
}

static void attend(struct process *process, struct ending *ending)
{
    const struct process_plan *plan = process->plan;
    process->stage_began = process->last_heard = g_get_monotonic_time();
    while (ending->cause == ENDED_BY_ITSELF && !has_exited(process)) {
        bool open = process->pipes[0].fd >= 0 || process->pipes[1].fd >= 0;
        read_streams(process, open ? LOOK_EVERY_MS : LOOK_FOR_EXIT_MS);
        if (!plan->is_wanted(plan->data))
            ending->cause = ENDED_UNWANTED;
        else if (seconds_since(process->last_heard) > plan->deadlines.silence_s)
            ending->cause = ENDED_SILENT;
        else if (seconds_since(process->stage_began) > plan->deadlines.stage_s)
            ending->cause = ENDED_OVERDUE;
    }
}

bool process_run(const struct process_plan *plan, struct ending *ending, struct shoal_error *error)
{
    struct process process = {.plan = plan, .pipes = {{.events = POLLIN}, {.events = POLLIN}}};
    struct keeper keeper = {0};
    g_autoptr(GError) cause = NULL;
    *ending = (struct ending){ENDED_BY_ITSELF, 0};
    if (!g_spawn_async_with_pipes(plan->folder, plan->argv, plan->environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                  between_fork_and_exec, NULL, &process.pid, NULL, &process.pipes[0].fd,
                                  &process.pipes[1].fd, &cause))
        return shoal_fail(error, "cannot start the driver: %s", cause->message);
    for (int stream = 0; stream < STREAMS; stream++)
        process.lines[stream] = g_string_new(NULL);
    bool kept = keeper_start(&keeper, process.pid, plan->folder, error);
    if (kept)
        attend(&process, ending);
    kill(-process.pid, SIGKILL);
    kill(process.pid, SIGKILL);
    while (waitpid(process.pid, &ending->status, 0) < 0 && errno == EINTR)
        continue;
    keeper_dismiss(&keeper);
    for (int i = 0; i < LAST_READS && read_streams(&process, 0); i++)
        continue;
    for (int stream = 0; stream < STREAMS; stream++) {
        close_stream(&process, stream);
        g_string_free(process.lines[stream], TRUE);
    }
    return kept;
}
