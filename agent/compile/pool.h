/* The compile pool: children that compile at once, behind the host's cache and the fleet's. Any thread may use it.
 * Requests for the same code share one compilation. */
#ifndef AGENT_COMPILE_POOL_H
#define AGENT_COMPILE_POOL_H

#include "agent/child/child.h"
#include "agent/link/link.h"
#include "core/outcome.h"
#include "kernels/device/compiler.h"
#include "shoal_plugin.h"

struct pool;
struct compilation;

/* A target, and the compiler that this host has for it. */
struct toolchain {
    struct shoal_target target;
    char compiler[COMPILER_NAME_SIZE];
    const char *agent; /* the UUID of the device that wants the code */
};

enum {
    POOL_DEFAULT_TIMEOUT_S = 120
};

struct pool_options {
    int size;
    double timeout_s;
    const char *cache_folder;
    int64_t cache_bytes;
    struct link *link; /* NULL: there is no fleet */
    bool for_others;   /* a compilation only sees to it that the fleet has the code, and may end without it */
};

struct pool *pool_new(const struct child_setup *setup, const struct pool_options *options);
/* Every compilation must have been released. */
void pool_free(struct pool *pool);

/* How many compile at once. */
int pool_size(const struct pool *pool);

/* Fills in the compiler for the kind of the toolchain's target. Blocks. */
bool pool_find_compiler(struct pool *pool, struct toolchain *toolchain, struct shoal_error *error);

/* Never blocks on a compiler, and never fails: a plan that is no good gives a compilation that has failed. */
struct compilation *pool_request(struct pool *pool, const struct toolchain *toolchain, const struct shoal_plan *plan);

/* Compiles into the caches, after all that has been requested otherwise. Never blocks. */
void pool_request_ahead(struct pool *pool, const struct toolchain *toolchain, const struct shoal_plan *plan);

/* Waits so long at most for a moment when few requests wait for a compiler, and returns whether it came. */
bool pool_await_room(struct pool *pool, int milliseconds);

enum code_progress {
    CODE_NOT_BEGUN,
    CODE_BEGUN,
    CODE_FINISHED,
};

/* On this host. */
enum code_progress pool_progress(struct pool *pool, const char *key);

bool compilation_has_ended(struct compilation *compilation);

/* Blocks. `*code` lasts until the compilation is released. */
enum outcome compilation_wait(struct compilation *compilation, GBytes **code, struct shoal_error *error);

/* After the wait: whether it failed because nothing compiles here, as with a full disk, and not for its source. */
bool compilation_blames_host(const struct compilation *compilation);

/* One that nobody wants any more is not started. Takes NULL. */
void compilation_release(struct compilation *compilation);

#endif
