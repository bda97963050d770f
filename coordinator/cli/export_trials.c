#include "coordinator/cli/export_trials.h"

#include "coordinator/cli/file_output.h"
#include "coordinator/store/trials.h"
#include "core/compress.h"
#include "core/error.h"
#include "perfdb/trials_writer.h"

struct space {
    const char *target, *solver;
    GString *csv;
    size_t count;
};

/* A solver's name comes from an agent, so it is escaped. */
static bool write_file(const struct options *options, const struct space *space, cJSON *files,
                       struct shoal_error *error)
{
    g_autofree char *solver = g_uri_escape_string(space->solver, NULL, TRUE);
    g_autofree char *name = g_strjoin(".", space->target, solver, "trials.csv", options->compress, NULL);
    g_autofree char *path = g_build_filename(options->out, name, NULL);
    g_autoptr(GBytes) plain = g_bytes_new_static(space->csv->str, space->csv->len);
    g_autoptr(GBytes) bytes = options->compress ? compress_bytes(plain, options->compress, error) : g_bytes_ref(plain);
    cJSON *item = bytes ? file_output_bytes(path, bytes, files, error) : NULL;
    if (!item)
        return false;
    json_add_text(item, "target", space->target);
    json_add_text(item, "solver", space->solver);
    json_add_text(item, "format", "trials");
    cJSON_AddNumberToObject(item, "entries", (double)space->count);
    return true;
}

/* Takes the rows of one target and solver from the head of `*page`, and fetches further pages as it needs them. */
static bool write_space(const struct invocation *invocation, cJSON **page, cJSON *files, struct shoal_error *error)
{
    g_autofree char *target = g_strdup(json_text((*page)->child, "target"));
    g_autofree char *solver = g_strdup(json_text((*page)->child, "solver"));
    g_autoptr(GString) csv = g_string_new(NULL);
    size_t count = 0;
    for (const cJSON *row = NULL; (row = (*page)->child) && g_str_equal(json_text(row, "target"), target) &&
                                  g_str_equal(json_text(row, "solver"), solver);
         count++) {
        const struct recorded_trial trial = {json_text(row, "key"), json_text(row, "config"), json_text(row, "outcome"),
                                             json_number(row, "time_ms")};
        if (!trials_writer_append(csv, &trial, error))
            return fail_within(error, "cannot write the trials of %s on %s", solver, target);
        cJSON_DeleteItemFromArray(*page, 0);
        if ((*page)->child)
            continue;
        cJSON_Delete(*page);
        *page = trials_next(invocation->store, error);
        if (!*page)
            return false;
    }
    return write_file(invocation->options, &(struct space){target, solver, csv, count}, files, error);
}

bool export_trials(const struct invocation *invocation, const char *source, cJSON *files, struct shoal_error *error)
{
    struct store *store = invocation->store;
    g_autoptr(cJSON) page =
        trials_open(store, source, invocation->options->target, error) ? trials_next(store, error) : NULL;
    bool written = page != NULL;
    while (written && page->child)
        written = write_space(invocation, &page, files, error);
    return store_end(store, written, error);
}
