#include "agent/cli/options.h"

// clang-format off
const struct flag options_flags[] = {
    {OPTIONS_WORK, "coordinator", FLAG_LIST(coordinators), "URL", "where to ask for jobs; required"},
    {OPTIONS_DOCTOR, "coordinator", FLAG_LIST(coordinators), "URL", "see whether it answers, and would let an agent in"},
    {OPTIONS_WORK | OPTIONS_DOCTOR, "ca", FLAG_TEXT(authority), "FILE", "the certificate to trust, for tls+tcp:// URLs"},
    {OPTIONS_WORK | OPTIONS_DOCTOR, "token-file", FLAG_TEXT(token_file), "FILE", "holds the token that lets the agent in"},
    {OPTIONS_WORK, "build-only", FLAG_SWITCH(build_only), "use no device, and compile ahead for other agents"},
    {OPTIONS_WORK, "target", FLAG_LIST(targets), "T", "build for it [all that there is a compiler for]"},
    {OPTIONS_WORK, "device", FLAG_LIST(devices), "D", "cpu, hip:N or cuda:N [every GPU, else cpu]"},
    {OPTIONS_WORK, "name", FLAG_TEXT(name), "NAME", "what the agent is called [the host's name]"},
    {OPTIONS_TRY, "solver", FLAG_TEXT(solver), "S", "whose config it is; required"},
    {OPTIONS_TRY, "config", FLAG_TEXT(config), "C", "NAME=VALUE,...; other parameters are as in the default config"},
    {OPTIONS_TRY, "target", FLAG_TEXT(target), "T", "use the first device of it; with none, only compile [any]"},
    {OPTIONS_TRY, "device", FLAG_TEXT(device), "D", "cpu, hip:N or cuda:N, whatever its target"},
    {OPTIONS_TRY, "cache", FLAG_TEXT(cache), "MODE", "warm, or cold to empty the caches before each timed run [warm]"},
    {OPTIONS_TRY, "seed", FLAG_TEXT(seed), "N", "the same seed gives the same inputs [new ones]"},
    {OPTIONS_WORK | OPTIONS_TRY, "plugin", FLAG_LIST(plugins), "FILE", "load solvers and operators"},
    {OPTIONS_WORK, "miopen-driver", FLAG_TEXT(miopen_driver), "PATH", "offer MIOpen's solvers too, through this MIOpenDriver"},
    {OPTIONS_WORK, "engine", FLAG_TEXT(engine), "E", "miopen, to offer none of Shoal's own solvers"},
    {OPTIONS_WORK, "exit-when-idle", FLAG_SWITCH(exit_when_idle), "exit once no job is queued or running for it"},
    {OPTIONS_WORK, "compilers", FLAG_TEXT(compilers), "N", "how many compile at once [one for each core]"},
    {OPTIONS_WORK, "cache-size", FLAG_TEXT(cache_size), "SIZE", "the most code that this host keeps [1G]"},
    {OPTIONS_WORK | OPTIONS_TRY, "compile-timeout", FLAG_TEXT(compile_timeout), "T", "deadline for one compilation [2m]"},
    {OPTIONS_WORK | OPTIONS_TRY, "trial-timeout", FLAG_TEXT(trial_timeout), "T", "deadline for one trial [15s, more for large problems]"},
    {OPTIONS_WORK, "probe-tolerance", FLAG_TEXT(probe_tolerance), "P",
     "how much slower, in percent, the probe may run before a job is measured again, or off [10 on a GPU, 50 on a CPU]"},
    {OPTIONS_WORK, "ready-fd", FLAG_TEXT(ready_descriptor), "FD", "write a line there once the devices are announced"},
    {OPTIONS_WORK, "child", FLAG_TEXT(child), "ROLE", NULL},
    {OPTIONS_WORK, "version", FLAG_SWITCH(version), "print the versions of the program and of its protocol"},
    {OPTIONS_REPLAY, "budget", FLAG_TEXT(budget), "TRIALS", "for each problem [smart stops by itself; the others try all]"},
    {OPTIONS_REPLAY, "search", FLAG_TEXT(search), "S", "smart, random or exhaustive [smart]"},
    {OPTIONS_REPLAY, "seed", FLAG_TEXT(seed), "N", "the same seed gives the same trials [0]"},
    {OPTIONS_REPLAY, "compilers", FLAG_TEXT(compilers), "N", "search as for an agent that compiles so many at once [1]"},
    {OPTIONS_REPLAY, "plugin", FLAG_LIST(plugins), "FILE", "load operators, to read their keys"},
    {OPTIONS_TRY | OPTIONS_DOCTOR, "json", FLAG_SWITCH(json), "print JSON"},
    COMMON_FLAGS,
    {0},
};
// clang-format on

void options_clear(struct options *options)
{
    flag_table_clear(options_flags, options);
    g_strfreev(options->arguments);
}
