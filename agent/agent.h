/* The agent: a worker for each device, around one compile pool and one link. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include "agent/link/link.h"
#include "kernels/registry.h"

/* The lists end with NULL. */
struct agent_options {
    struct link_options link;
    char **devices; /* NULL: every GPU, else the CPU */
    bool build_only;
    char **targets; /* to build for. NULL: all that this host has a compiler for */
    char **plugins;
    char *name;
    char *miopen_driver; /* NULL: it does not offer MIOpen's solvers */
    bool miopen_only;
    int compilers;
    bool compilers_chosen; /* by the user, so the number holds for MIOpen too */
    double compile_timeout_s;
    int64_t cache_bytes;
    double trial_timeout_s; /* 0: scaled with each problem */
    double probe_tolerance; /* a share. 0 runs no probe, and below 0 it depends on the device */
    bool exit_when_idle;
    int ready_descriptor; /* gets a line, and is closed, once every device is announced; -1 for none */
};

/* Blocks until a stop is asked for, or every worker has ended. */
bool agent_run(const struct agent_options *options, const struct registry *registry, struct shoal_error *error);

#endif
