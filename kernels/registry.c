#include "kernels/registry.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/plugin.h"

#include <inttypes.h>
#include <pthread.h>

enum {
    MOST_SOLVERS = 256,
    MOST_OPERATORS = 64,
    MOST_PLUGINS = 256,
    LONGEST_NAME = 48,
};

struct registry {
    int solver_count, operator_count;
    struct shoal_solver solvers[MOST_SOLVERS];
    char versions[MOST_SOLVERS][17]; /* those that come of a plug-in's file */
    const struct shoal_operator *operators[MOST_OPERATORS];
};

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool is_name(const char *name, const char *allowed)
{
    return name && *name && strlen(name) <= LONGEST_NAME && name[strspn(name, allowed)] == '\0';
}

static bool has_operator(const struct registry *registry, const char *name)
{
    for (int i = 0; name && i < registry->operator_count; i++)
        if (strcmp(registry->operators[i]->description->name, name) == 0)
            return true;
    return false;
}

static bool add_operator(struct registry *registry, const struct shoal_operator *operation, struct shoal_error *error)
{
    if (!operation->description || !operation->signature || !operation->reference)
        return shoal_fail(error, "an operator lacks its description, signature or reference");
    if (!plugin_check_description(operation->description, error))
        return false;
    if (has_operator(registry, operation->description->name))
        return shoal_fail(error, "there is already an operator named %s", operation->description->name);
    if (registry->operator_count == MOST_OPERATORS)
        return shoal_fail(error, "there are more than %d operators", MOST_OPERATORS);
    registry->operators[registry->operator_count++] = operation;
    return true;
}

static bool check_solver(const struct registry *registry, const struct shoal_solver *solver, struct shoal_error *error)
{
    if (!is_name(solver->name, WORD "-"))
        return shoal_fail(error, "a solver's name must be 1 to %d letters, digits, '_' and '-'", LONGEST_NAME);
    if (registry_solver(registry, solver->name))
        return shoal_fail(error, "there is already a solver named %s", solver->name);
    if (!has_operator(registry, solver->operator_name))
        return shoal_fail(error, "solver %s is for an operator that is not loaded", solver->name);
    if (!solver->plan)
        return shoal_fail(error, "solver %s lacks its plan function", solver->name);
    if (solver->parameter_count < 0 || solver->parameter_count > SHOAL_MAX_PARAMETERS)
        return shoal_fail(error, "solver %s has more than %d parameters", solver->name, SHOAL_MAX_PARAMETERS);
    if (solver->parameter_count > 0 && !solver->parameters)
        return shoal_fail(error, "solver %s has a parameter_count, and no parameters", solver->name);
    for (int i = 0; i < solver->parameter_count; i++) {
        const struct shoal_parameter *parameter = &solver->parameters[i];
        if (!is_name(parameter->name, WORD) || parameter->value_count < 0 || parameter->value_count > SHOAL_MAX_VALUES)
            return shoal_fail(error, "parameter %d of solver %s has a bad name, or more than %d values", i + 1,
                              solver->name, SHOAL_MAX_VALUES);
    }
    return registry->solver_count < MOST_SOLVERS || shoal_fail(error, "there are more than %d solvers", MOST_SOLVERS);
}

static bool applies_always(const void *problem, const struct shoal_target *target, struct shoal_error *reason)
{
    (void)problem;
    (void)target;
    (void)reason;
    return true;
}

static void add_solver(struct registry *registry, struct shoal_solver solver, uint64_t file_hash)
{
    char *version = registry->versions[registry->solver_count];
    if (!solver.version || solver.version[0] == '+') {
        snprintf(version, sizeof registry->versions[0], "%016" PRIx64,
                 solver.version ? hash_more(file_hash, solver.version, strlen(solver.version)) : file_hash);
        solver.version = version;
    }
    solver.applies = solver.applies ? solver.applies : applies_always;
    registry->solvers[registry->solver_count++] = solver;
}

static bool add_plugin(struct registry *registry, const struct shoal_plugin *plugin, uint64_t file_hash,
                       struct shoal_error *error)
{
    for (int i = 0; plugin->operators && plugin->operators[i]; i++)
        if (!add_operator(registry, plugin->operators[i], error))
            return false;
    for (int i = 0; plugin->solvers && plugin->solvers[i]; i++) {
        if (!check_solver(registry, plugin->solvers[i], error))
            return false;
        add_solver(registry, *plugin->solvers[i], file_hash);
    }
    return true;
}

static bool hash_file(const char *path, uint64_t *hash, struct shoal_error *error)
{
    char bytes[4096];
    FILE *file = fopen(path, "re");
    *hash = hash_bytes(path, 0);
    for (size_t size = 0; file && (size = fread(bytes, 1, sizeof bytes, file)) > 0;)
        *hash = hash_more(*hash, bytes, size);
    bool read = (file && !ferror(file)) || fail_errno(error, "cannot read %s", path);
    if (file)
        fclose(file);
    return read;
}

/* The loader gives the code that it has for a path, even if the file has been replaced since. So a version must come
 * from the file as it was at first. */
static bool hash_once(const void *plugin, const char *path, uint64_t *hash, struct shoal_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        const void *plugin;
        uint64_t hash;
    } known[MOST_PLUGINS];
    pthread_mutex_lock(&lock);
    int at = 0;
    while (at < MOST_PLUGINS && known[at].plugin && known[at].plugin != plugin)
        at++;
    bool hashed = at < MOST_PLUGINS ? known[at].plugin || hash_file(path, &known[at].hash, error)
                                    : shoal_fail(error, "a process can load at most %d plug-ins", MOST_PLUGINS);
    if (hashed) {
        known[at].plugin = plugin;
        *hash = known[at].hash;
    }
    pthread_mutex_unlock(&lock);
    return hashed;
}

static bool load_plugin(struct registry *registry, const char *path, struct shoal_error *error)
{
    const void *plugin = NULL;
    uint64_t hash = 0;
    return plugin_table(path, "shoal_plugin", &plugin, error) && hash_once(plugin, path, &hash, error) &&
           (add_plugin(registry, plugin, hash, error) || fail_within(error, "%s", path));
}

struct registry *registry_new(const char *const *plugins, struct shoal_error *error)
{
    struct registry *registry = calloc(1, sizeof *registry);
    bool loaded =
        (registry || fail_errno(error, "cannot list the solvers")) && add_plugin(registry, &shoal_builtins, 0, error);
    for (; loaded && plugins && *plugins; plugins++)
        loaded = load_plugin(registry, *plugins, error);
    if (loaded)
        return registry;
    registry_free(registry);
    return NULL;
}

void registry_free(struct registry *registry)
{
    free(registry);
}

const struct shoal_solver *registry_solver(const struct registry *registry, const char *name)
{
    for (int i = 0; i < registry->solver_count; i++)
        if (strcmp(registry->solvers[i].name, name) == 0)
            return &registry->solvers[i];
    return NULL;
}

const struct shoal_solver *registry_solver_at(const struct registry *registry, int index)
{
    return index < registry->solver_count ? &registry->solvers[index] : NULL;
}

const struct shoal_operator *registry_operator_at(const struct registry *registry, int index)
{
    return index < registry->operator_count ? registry->operators[index] : NULL;
}

const struct shoal_operator *registry_operator_of(const struct registry *registry, const char *key,
                                                  struct shoal_error *error)
{
    for (int i = 0; i < registry->operator_count; i++)
        if (problem_belongs(registry->operators[i]->description, key))
            return registry->operators[i];
    shoal_error_set(error, "there is no operator named %.*s: its plug-in is not loaded", (int)strcspn(key, ":"), key);
    return NULL;
}

const struct shoal_operator *registry_read_key(const struct registry *registry, const char *key,
                                               struct problem *problem, struct shoal_error *error)
{
    const struct shoal_operator *operation = registry_operator_of(registry, key, error);
    return operation && problem_read(operation->description, key, problem, error) ? operation : NULL;
}
