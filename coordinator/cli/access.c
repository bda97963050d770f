/* shoal access. A token goes only into its file, never to the terminal or the log. */
#include "coordinator/store/access.h"
#include "coordinator/cli/certificate.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/output.h"
#include "core/error.h"
#include "core/folder.h"
#include "core/log.h"
#include "core/message.h"

#include <sys/random.h>
#include <unistd.h>

struct file {
    const char *field; /* in the JSON */
    const char *name, *text;
    int mode;
};

static char *new_token(struct shoal_error *error)
{
    guchar bytes[32];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes) {
        error_set_errno(error, "cannot get random bytes");
        return NULL;
    }
    GString *token = g_string_new(MESSAGE_TOKEN_PREFIX);
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(token, "%02x", bytes[i]);
    return g_string_free(token, FALSE);
}

/* Adds each one's path to `paths`, once it is written. */
static bool write_files(const char *folder, const struct file *files, int count, cJSON *paths,
                        struct shoal_error *error)
{
    if (!folder_make(folder, 0700, error))
        return false;
    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(folder, files[i].name, NULL);
        if (access(path, F_OK) == 0)
            return shoal_fail(error, "%s is there already: remove it, or give another --out", path);
        if (!file_replace(path, files[i].text, strlen(files[i].text), files[i].mode, error))
            return false;
        json_add_text(paths, files[i].field, path);
    }
    return true;
}

/* Makes the token and writes it as `files[0]`, with the other files: all of that, or nothing. Gives their paths. */
static cJSON *issue(const struct invocation *invocation, const char *name, struct file *files, int count,
                    struct shoal_error *error)
{
    if (!g_regex_match_simple("^\\w[\\w.-]{0,99}\\z", name, G_REGEX_RAW, 0)) {
        shoal_error_set(error, "a token's name is its file's too: give up to 100 letters, digits, '.', '_' or '-'");
        return NULL;
    }
    g_autofree char *token = new_token(error);
    g_autofree char *line = g_strconcat(token, "\n", NULL);
    g_autofree char *file_name = g_strconcat(name, ".token", NULL);
    g_autoptr(cJSON) paths = cJSON_CreateObject();
    files[0] = (struct file){"token_file", file_name, line, 0600};
    bool made = token && store_begin(invocation->store, error) &&
                access_add(invocation->store, name, token, invocation->options->read_only, error) &&
                write_files(invocation->options->access_out, files, count, paths, error);
    if (store_end(invocation->store, made, error))
        return g_steal_pointer(&paths);
    for (const cJSON *path = paths->child; path; path = path->next)
        if (unlink(path->valuestring) != 0)
            log_warning("cannot remove %s, which is of no use", path->valuestring);
    return NULL;
}

bool command_access_init(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    char *own[] = {(char *)g_get_host_name(), "localhost", "127.0.0.1", NULL};
    char *const *hosts = options->hosts ? options->hosts : own;
    g_autofree char *certificate = NULL;
    g_autofree char *key = NULL;
    if (!certificate_make(hosts, &certificate, &key, error))
        return false;
    struct file files[] = {{0}, {"cert", "coordinator.crt", certificate, 0644}, {"key", "coordinator.key", key, 0600}};
    g_autoptr(cJSON) paths =
        issue(invocation, options->name ? options->name : "agent", files, G_N_ELEMENTS(files), error);
    if (!paths)
        return false;
    if (options->json) {
        print_json(paths);
        return true;
    }
    g_autofree char *certificate_path = g_shell_quote(json_text(paths, "cert"));
    g_autofree char *key_path = g_shell_quote(json_text(paths, "key"));
    g_autofree char *token_path = g_shell_quote(json_text(paths, "token_file"));
    bool bracketed = strchr(hosts[0], ':');
    print_line("Wrote the certificate, its key and a token. Only the coordinators need the key.");
    print_line("  shoal serve --listen tls+tcp://%s:7461 --cert %s --key %s", bracketed ? "[::]" : "0.0.0.0",
               certificate_path, key_path);
    print_line("  shoal-agent --coordinator tls+tcp://%s%s%s:7461 --ca %s --token-file %s", bracketed ? "[" : "",
               hosts[0], bracketed ? "]" : "", certificate_path, token_path);
    return true;
}

bool command_access_add(const struct invocation *invocation, struct shoal_error *error)
{
    struct file file;
    g_autoptr(cJSON) paths = issue(invocation, invocation->options->arguments[0], &file, 1, error);
    return print_outcome(invocation->options->json, paths, "Wrote %s", json_text(paths, "token_file"));
}

bool command_access_revoke(const struct invocation *invocation, struct shoal_error *error)
{
    g_autoptr(cJSON) outcome = access_revoke(invocation->store, invocation->options->arguments[0], error);
    return print_outcome(invocation->options->json, outcome, "Revoked %s. Devices that were using it: %.0f",
                         json_text(outcome, "name"), json_number(outcome, "devices"));
}

bool command_access_list(const struct invocation *invocation, struct shoal_error *error)
{
    g_autoptr(cJSON) tokens = access_list(invocation->store, error);
    if (tokens && invocation->options->json)
        print_json(tokens);
    else if (tokens)
        print_fields(tokens, (const char *const[]){"name", "for", "created_at", "revoked_at", ">devices", NULL});
    return tokens != NULL;
}

bool command_access_roles(const struct invocation *invocation, struct shoal_error *error)
{
    char *names[] = {"shoal_operator", "shoal_coordinator", "shoal_reader", NULL};
    g_autoptr(cJSON) roles = access_make_roles(invocation->store, error) ? json_strings(names) : NULL;
    return print_outcome(invocation->options->json, roles,
                         "The roles %s, %s and %s have their rights. Grant them to roles that can log in.", names[0],
                         names[1], names[2]);
}
