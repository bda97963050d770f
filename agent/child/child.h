/* A child process that does untrusted work for the agent, one request at a time. It is this program again, in a process
 * group of its own, and it dies with the thread that started it. */
#ifndef AGENT_CHILD_CHILD_H
#define AGENT_CHILD_CHILD_H

#include "agent/child/frame.h"

/* The child's end of the socket. */
enum {
    CHILD_SOCKET = 3
};

/* What the parent's death sends. Children ignore SIGTERM, which a scheduler may send to all of a task's processes in
 * any order, so that the agent does not take it for a kernel's fault. */
#define CHILD_DEATH_SIGNAL SIGUSR2

/* What all children of one agent share. It must outlive them. */
struct child_setup {
    char *const *plugins; /* ends with NULL, or is NULL */
    char *scratch;        /* their TMPDIR, since a compiler that crashes leaves files */
    int stop;
};

/* Begins to watch for a stop, so call it before any thread starts, and makes the scratch folder. */
bool child_setup_open(struct child_setup *setup, char *const *plugins, struct shoal_error *error);
void child_setup_close(struct child_setup *setup);

struct child;

/* `role` is what follows --child. The process starts at the first call. */
struct child *child_new(const struct child_setup *setup, const char *role);
void child_free(struct child *child);

/* Whether the next call goes to the process that took the last one. */
bool child_is_running(const struct child *child);

/* Unless the transfer is done, the process is gone, and the error says how it ended and what it last printed. */
enum transfer child_call(struct child *child, const struct frame *request, double timeout_s, struct frame *reply,
                         struct shoal_error *error);

/* Its two halves, each with that timeout. A request that was sent must have its reply received before the next. */
enum transfer child_send(struct child *child, const struct frame *request, double timeout_s, struct shoal_error *error);
enum transfer child_receive(struct child *child, struct frame *reply, struct shoal_error *error);

/* Kills the process and all that it started. The next call starts another. */
void child_kill(struct child *child);

#endif
