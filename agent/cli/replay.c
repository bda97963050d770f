/* shoal-agent replay */
#include "agent/replay/replay.h"
#include "agent/cli/commands.h"
#include "agent/replay/file.h"

static bool read_settings(const struct options *options, struct replay_options *settings, struct shoal_error *error)
{
    static const char *const searches[] = {"smart", "random", "exhaustive", NULL};
    int search = 0;
    int64_t budget = 0;
    int64_t seed = 0;
    int64_t compilers = 1;
    if (options->search && g_ascii_strcasecmp(options->search, "none") == 0)
        return shoal_fail(error, "--search none tries only the default config, and a recorded space has none");
    if (!flag_choice("--search", options->search, searches, &search, error) ||
        !flag_integer("--budget", options->budget, 1, G_MAXINT, &budget, error) ||
        !flag_integer("--seed", options->seed, 0, G_MAXINT64, &seed, error) ||
        !flag_integer("--compilers", options->compilers, 1, 1024, &compilers, error))
        return false;
    *settings = (struct replay_options){searches[search], (size_t)budget, (uint64_t)seed, (int)compilers};
    return true;
}

static bool run(const struct options *options, const struct replay_options *settings, struct shoal_error *error)
{
    struct registry *registry = registry_new((const char *const *)options->plugins, error);
    struct recording *recording = registry ? file_read_recording(options->arguments[0], error) : NULL;
    bool ran = recording && replay_run(recording, settings, registry, error);
    recording_free(recording);
    registry_free(registry);
    return ran;
}

enum exit_status command_replay(const struct options *options, struct shoal_error *error)
{
    struct replay_options settings;
    if (!read_settings(options, &settings, error))
        return EXIT_USAGE;
    return run(options, &settings, error) ? EXIT_DONE : EXIT_FAILED;
}
