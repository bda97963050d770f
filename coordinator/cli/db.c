/* shoal db: files only, with no database. */
#include "coordinator/cli/commands.h"
#include "coordinator/cli/key_argument.h"
#include "coordinator/cli/output.h"
#include "perfdb/shoal_reader.h"

struct found {
    const char *target;
    cJSON *entries;
};

/* A float as the shortest decimal that was nearest to it, without the digits that widening adds. */
static double shortest(float value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.7g", value), NULL);
}

static void add_entry(const struct perfdb_entry *entry, void *data)
{
    const struct found *found = data;
    bool first = found->entries->child == NULL;
    cJSON *item = json_append_object(found->entries);
    json_add_text(item, "key", entry->key);
    json_add_text(item, "target", found->target);
    json_add_text(item, "solver", entry->solver);
    json_add_text(item, "config", entry->config);
    cJSON_AddNumberToObject(item, "time_ms", shortest(entry->time_ms));
    cJSON_AddItemToObject(item, "default_ms",
                          entry->default_ms > 0 ? cJSON_CreateNumber(shortest(entry->default_ms)) : cJSON_CreateNull());
    cJSON_AddNumberToObject(item, "workspace", (double)entry->workspace);
    cJSON_AddBoolToObject(item, "deterministic", entry->deterministic);
    cJSON_AddBoolToObject(item, "verified", entry->verified);
    cJSON_AddBoolToObject(item, "best", first);
    json_add_text(item, "solver_version", entry->solver_version);
    json_add_text(item, "compiler", entry->compiler);
    json_add_text(item, "model", entry->model);
}

static void print_entries(const cJSON *entries)
{
    static const char *const headings[] = {"solver",     "config",        ">ms",      ">default ms",
                                           ">workspace", "deterministic", "verified", NULL};
    struct table *table = table_new(headings);
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, entries) {
        table_cell(table, "%s", json_text(entry, "solver"));
        table_cell(table, "%s", json_text(entry, "config"));
        table_figure(table, json_number(entry, "time_ms"));
        table_figure(table, json_number(entry, "default_ms"));
        table_cell(table, "%.0f", json_number(entry, "workspace"));
        table_cell(table, "%s", json_flag(entry, "deterministic") ? "yes" : "no");
        table_cell(table, "%s", json_flag(entry, "verified") ? "yes" : "no");
    }
    table_finish(table);
}

/* A person who asks about a file should hear of any damage to it, so all of it is checked. */
bool command_lookup(const struct invocation *invocation, struct shoal_error *error)
{
    const char *path = invocation->options->arguments[0];
    g_autofree char *key = key_argument(invocation->options->arguments[1]);
    g_autoptr(cJSON) entries = cJSON_CreateArray();
    struct shoal_reader *reader = shoal_reader_open(path, error);
    bool read = reader && shoal_reader_check(reader, error) &&
                shoal_reader_find(reader, key, add_entry, &(struct found){shoal_reader_target(reader), entries}, error);
    shoal_reader_close(reader);
    if (!read)
        return false;
    if (!entries->child)
        return shoal_fail(error, "%s has no entry for %s", path, key);
    if (invocation->options->json)
        print_json(entries);
    else
        print_entries(entries);
    return true;
}
