/* Stopping on SIGINT, SIGTERM and SIGHUP. The signal stays pending, so every thread sees it, as often as it looks. */
#ifndef CORE_STOP_H
#define CORE_STOP_H

#include "shoal_error.h"

#include <sys/types.h>

/* Returns a descriptor that is readable once a stop is asked for, or -1. Call it before any thread starts.
 *
 * If the process is still there `deadline_ms` after the signal, it is ended with status 1. That is what bounds a stop
 * when a library call hangs, and it is safe because the state is in PostgreSQL and children die with their parent. */
int stop_watch(int deadline_ms, struct shoal_error *error);

/* Sleeps until a stop is asked for, or for `milliseconds`. Returns whether one has been. */
bool stop_wait(int stop, int milliseconds);

bool stop_asked(int stop);

/* As waitpid does. At a stop it kills the child, and the process group that it leads, if any. */
pid_t stop_await_child(int stop, pid_t child, int *status);

/* Asks this process to stop. */
void stop_ask(void);

/* For a child between fork and exec: undoes `stop_watch`, and has `death_signal`, unless it is 0, sent to the child
 * when the thread that started it ends. */
void stop_prepare_child(int death_signal);

#endif
