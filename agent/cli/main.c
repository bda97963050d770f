/* shoal-agent's command line. */
#include "agent/cli/commands.h"
#include "core/error.h"
#include "core/log.h"
#include "core/message.h"

#include <signal.h>

/* The agent itself comes last. */
// clang-format off
static const struct command {
    struct usage usage;
    guint arguments;
    command_action *action;
} commands[] = {
    {{"try", "KEY --solver S", "Compile, verify and time one config on this host, as a job does; fails if the trial does",
      "64-56-56-3x3-64-56-56-1-1x1-1x1-1x1-0-NCHW-FP32-F --solver cpu_gemm --device cpu", OPTIONS_TRY}, 1, command_try},
    {{"replay", "FILE", "Run a search on the times in a Kernel Tuner cache, or in CSV from shoal export --format trials",
      "trials.csv.gz --budget 24", OPTIONS_REPLAY}, 1, command_replay},
    {{"doctor", "", "Check this host's runtimes, compilers and devices, and its way to the coordinators",
      "--coordinator tls+tcp://coordinator.example:7461 --ca coordinator.crt --token-file agent.token", OPTIONS_DOCTOR},
     0, command_doctor},
    {{"", "--coordinator URL", "Compile, verify and time configs for a Shoal coordinator",
      "--coordinator " DEFAULT_COORDINATOR_URL " --device cuda:0", OPTIONS_WORK}, 0, command_work},
};
// clang-format on

static void print_help(const struct command *command)
{
    flag_table_print_help(options_flags, "shoal-agent", &command->usage);
    if (*command->usage.name)
        return;
    puts("\nCommands:");
    for (const struct command *other = commands; other < command; other++)
        printf("  %-14s %s\n", other->usage.name, other->usage.summary);
    puts("\nshoal-agent COMMAND --help gives a command's options.");
}

static bool check_arguments(const struct command *command, char **arguments, struct shoal_error *error)
{
    guint count = arguments ? g_strv_length(arguments) : 0;
    if (arguments && count > command->arguments)
        return shoal_fail(error, "unexpected argument \"%s\"", arguments[command->arguments]);
    return count == command->arguments ||
           shoal_fail(error, "usage: shoal-agent %s %s", command->usage.name, command->usage.arguments);
}

static enum exit_status run(const struct command *command, char **argv, struct shoal_error *error)
{
    __attribute__((cleanup(options_clear))) struct options options = {0};
    if (!flag_table_parse(options_flags, command->usage.groups, argv, &options, &options.arguments, error) ||
        !flags_set_log_format(options.log_format, error))
        return EXIT_USAGE;
    flags_set_log_level(options.quiet, options.verbose);
    if (options.help)
        print_help(command);
    else if (options.version)
        printf("shoal-agent %s\nprotocol %d\n", SHOAL_VERSION, PROTOCOL_VERSION);
    else
        return check_arguments(command, options.arguments, error) ? command->action(&options, error) : EXIT_USAGE;
    return EXIT_DONE;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    json_start();
    flags_foresee_log_format(argv);
    signal(SIGXFSZ, SIG_IGN); /* so that a write past ulimit -f fails like one to a full disk */
    signal(SIGPIPE, SIG_IGN);
    struct shoal_error error;
    const struct command *command = commands;
    while (*command->usage.name && g_strcmp0(command->usage.name, argv[1]) != 0)
        command++;
    bool named = *command->usage.name;
    enum exit_status status = run(command, argv + named, &error);
    bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (status == EXIT_DONE && !(written || fail_errno(&error, "cannot write the output")))
        status = EXIT_FAILED;
    if (status == EXIT_USAGE)
        log_error("%s; see shoal-agent %s%s--help", error.text, command->usage.name, named ? " " : "");
    else if (status == EXIT_FAILED)
        log_error("%s", error.text);
    return (int)status;
}
