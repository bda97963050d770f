/* The child's side: answers its parent until that is gone. */
#ifndef AGENT_CHILD_SERVE_H
#define AGENT_CHILD_SERVE_H

#include "agent/child/frame.h"

/* Fills `reply`, whose head starts as an empty object. A failure is sent as the reply's "error". */
typedef bool child_handler(void *state, const struct frame *request, struct frame *reply, struct shoal_error *error);

/* A request's "do" names its handler. A list of these ends with a nameless one. */
struct child_action {
    const char *name;
    child_handler *handle;
};

bool child_serve(const struct child_action *actions, void *state, struct shoal_error *error);

#endif
