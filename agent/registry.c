#include "agent/registry.h"

#include "core/error.h"
#include "core/plugin.h"

struct registry {
    GArray *solvers; /* of struct shoal_solver */
    GPtrArray *operators;
    GStringChunk *versions;
};

static bool is_name(const char *name, const char *punctuation)
{
    g_autofree char *allowed = g_strconcat(G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, punctuation, NULL);
    return name && *name && strlen(name) <= 48 && name[strspn(name, allowed)] == '\0';
}

static const struct shoal_operator *find_operator(const struct registry *registry, const char *name)
{
    for (guint i = 0; i < registry->operators->len; i++) {
        const struct shoal_operator *operation = registry->operators->pdata[i];
        if (g_strcmp0(operation->description->name, name) == 0)
            return operation;
    }
    return NULL;
}

static bool add_operator(struct registry *registry, const struct shoal_operator *operation, struct shoal_error *error)
{
    if (!operation->description || !operation->signature || !operation->reference)
        return shoal_fail(error, "an operator lacks its description, signature or reference");
    if (find_operator(registry, operation->description->name))
        return shoal_fail(error, "there is already an operator named %s", operation->description->name);
    g_ptr_array_add(registry->operators, (void *)operation);
    return true;
}

static bool check_solver(const struct registry *registry, const struct shoal_solver *solver, struct shoal_error *error)
{
    if (!is_name(solver->name, "_-"))
        return shoal_fail(error, "a solver's name must be 1 to 48 letters, digits, '_' and '-'");
    if (registry_solver(registry, solver->name))
        return shoal_fail(error, "there is already a solver named %s", solver->name);
    if (!find_operator(registry, solver->operator_name))
        return shoal_fail(error, "solver %s is for an operator that is not loaded", solver->name);
    if (!solver->applies || !solver->plan)
        return shoal_fail(error, "solver %s lacks its applies or plan function", solver->name);
    if (solver->parameter_count < 0 || solver->parameter_count > SHOAL_MAX_PARAMETERS)
        return shoal_fail(error, "solver %s has more than %d parameters", solver->name, SHOAL_MAX_PARAMETERS);
    for (int i = 0; i < solver->parameter_count; i++) {
        const struct shoal_parameter *parameter = &solver->parameters[i];
        if (!is_name(parameter->name, "_") || parameter->value_count < 0 || parameter->value_count > SHOAL_MAX_VALUES)
            return shoal_fail(error, "parameter %d of solver %s has a bad name, or more than %d values", i + 1,
                              solver->name, SHOAL_MAX_VALUES);
    }
    return true;
}

static const char *whole_version(struct registry *registry, const char *own, const char *of_file)
{
    if (!own || own[0] != '+')
        return own ? own : of_file;
    g_autofree char *both = g_strconcat(own, of_file, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    return g_string_chunk_insert_len(registry->versions, hash, 16);
}

static bool add_plugin(struct registry *registry, const struct shoal_plugin *plugin, const char *version,
                       struct shoal_error *error)
{
    for (int i = 0; plugin->operators && plugin->operators[i]; i++)
        if (!add_operator(registry, plugin->operators[i], error))
            return false;
    for (int i = 0; plugin->solvers && plugin->solvers[i]; i++) {
        struct shoal_solver solver = *plugin->solvers[i];
        if (!check_solver(registry, &solver, error))
            return false;
        solver.version = whole_version(registry, solver.version, version);
        g_array_append_val(registry->solvers, solver);
    }
    return true;
}

static bool load_plugin(struct registry *registry, const char *path, struct shoal_error *error)
{
    const void *plugin = NULL;
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_autoptr(GError) cause = NULL;
    if (!plugin_table(path, "shoal_plugin", &plugin, error))
        return false;
    if (!g_file_get_contents(path, &bytes, &size, &cause))
        return shoal_fail(error, "%s", cause->message);
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, size);
    return add_plugin(registry, plugin, g_string_chunk_insert_len(registry->versions, hash, 16), error) ||
           fail_within(error, "%s", path);
}

struct registry *registry_new(char *const *plugins, struct shoal_error *error)
{
    struct registry *registry = g_new(struct registry, 1);
    registry->solvers = g_array_new(FALSE, FALSE, sizeof(struct shoal_solver));
    registry->operators = g_ptr_array_new();
    registry->versions = g_string_chunk_new(64);
    bool loaded = add_plugin(registry, &shoal_builtins, NULL, error);
    for (; loaded && plugins && *plugins; plugins++)
        loaded = load_plugin(registry, *plugins, error);
    if (!loaded)
        g_clear_pointer(&registry, registry_free);
    return registry;
}

void registry_free(struct registry *registry)
{
    if (!registry)
        return;
    g_array_unref(registry->solvers);
    g_ptr_array_unref(registry->operators);
    g_string_chunk_free(registry->versions);
    g_free(registry);
}

const struct shoal_solver *registry_solver(const struct registry *registry, const char *name)
{
    for (guint i = 0; i < registry->solvers->len; i++) {
        const struct shoal_solver *solver = &g_array_index(registry->solvers, struct shoal_solver, i);
        if (g_str_equal(solver->name, name))
            return solver;
    }
    return NULL;
}

const struct shoal_operator *registry_read_key(const struct registry *registry, const char *key,
                                               struct problem *problem, struct shoal_error *error)
{
    for (guint i = 0; i < registry->operators->len; i++) {
        const struct shoal_operator *operation = registry->operators->pdata[i];
        if (problem_belongs(operation->description, key))
            return problem_read(operation->description, key, problem, error) ? operation : NULL;
    }
    shoal_error_set(error, "the agent has no operator named %.*s", (int)strcspn(key, ":"), key);
    return NULL;
}

cJSON *registry_versions(const struct registry *registry)
{
    cJSON *versions = cJSON_CreateObject();
    for (guint i = 0; i < registry->solvers->len; i++) {
        const struct shoal_solver *solver = &g_array_index(registry->solvers, struct shoal_solver, i);
        json_add_text(versions, solver->name, solver->version);
    }
    return versions;
}

cJSON *registry_operators(const struct registry *registry)
{
    cJSON *names = cJSON_CreateArray();
    for (guint i = 0; i < registry->operators->len; i++) {
        const struct shoal_operator *operation = registry->operators->pdata[i];
        cJSON_AddItemToArray(names, cJSON_CreateString(operation->description->name));
    }
    return names;
}
