#include "kernels/device/cpu_compiler.h"

#include "core/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The GNU dialect lets the compiler fuse a multiplication with an addition. */
const char *const cpu_compiler_options[] = {"-O3",   "-std=gnu11", "-ffp-contract=fast", "-shared", "-fPIC",
                                            "-pipe", NULL};

static const char *command(void)
{
    const char *chosen = getenv("SHOAL_CC");
    return chosen && *chosen ? chosen : "cc";
}

static bool spawn_and_wait(const char *const *argv, int input, int output, int *status, struct shoal_error *error)
{
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause == 0) {
        const int sources[] = {input, output, output};
        for (int descriptor = 0; cause == 0 && descriptor < 3; descriptor++)
            cause = posix_spawn_file_actions_adddup2(&actions, sources[descriptor], descriptor);
        if (cause == 0)
            cause = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    if (cause != 0)
        return shoal_fail(error, "cannot run the C compiler \"%s\" (SHOAL_CC names another): %s", argv[0],
                          strerror(cause));
    /* In an application that ignores SIGCHLD or reaps all children, the status is lost once the child has ended. */
    while (waitpid(child, status, 0) < 0 && errno != ECHILD)
        if (errno != EINTR)
            return fail_errno(error, "cannot wait for %s", argv[0]);
    return true;
}

/* Feeds `text` to the compiler. `said` gets the head of what it printed. */
static bool run(const char *const *argv, const char *text, struct shoal_error *said, struct shoal_error *error)
{
    int input = memfd_create("shoal-source", MFD_CLOEXEC);
    int output = memfd_create("shoal-log", MFD_CLOEXEC);
    int status = 0;
    size_t size = strlen(text);
    *said = (struct shoal_error){{0}};
    bool ran = ((input >= 0 && output >= 0 && pwrite(input, text, size, 0) == (ssize_t)size) ||
                fail_errno(error, "cannot hand the source to %s", argv[0])) &&
               spawn_and_wait(argv, input, output, &status, error) &&
               (pread(output, said->text, sizeof said->text - 1, 0) >= 0 ||
                fail_errno(error, "cannot read what %s printed", argv[0]));
    if (input >= 0)
        close(input);
    if (output >= 0)
        close(output);
    if (ran && WIFSIGNALED(status))
        return shoal_fail(error, "%s crashed: %s\n%s", argv[0], strsignal(WTERMSIG(status)), said->text);
    if (ran && status != 0)
        return shoal_fail(error, "%s failed: status %d\n%s", argv[0], WEXITSTATUS(status), said->text);
    return ran;
}

bool cpu_compiler_name(char name[COMPILER_NAME_SIZE], struct shoal_error *error)
{
    struct shoal_error said;
    if (!run((const char *const[]){command(), "--version", NULL}, "", &said, error))
        return false;
    snprintf(name, COMPILER_NAME_SIZE, "%.*s", (int)strcspn(said.text, "\n"), said.text);
    return true;
}

static bool read_code(const char *path, struct code *code, struct shoal_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool whole = file >= 0 && fstat(file, &status) == 0 && (code->bytes = malloc((size_t)status.st_size + 1)) &&
                 read(file, code->bytes, (size_t)status.st_size) == status.st_size;
    if (whole) {
        code->size = (size_t)status.st_size;
    } else {
        error_set_errno(error, "cannot read the compiled code %s", path);
        free(code->bytes);
        code->bytes = NULL;
    }
    if (file >= 0)
        close(file);
    return whole;
}

bool cpu_compiler_compile(const char *const *options, const char *source, struct code *code, struct shoal_error *error)
{
    const char *temporary = getenv("TMPDIR");
    char folder[PATH_MAX];
    char path[PATH_MAX + 16];
    snprintf(folder, sizeof folder, "%s/shoal-cc-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return fail_errno(error, "cannot make the folder %s", folder);
    snprintf(path, sizeof path, "%s/kernel.so", folder);

    const char *argv[COMPILER_MAX_OPTIONS + 6] = {command(), "-o", path, "-xc", "-"};
    for (int i = 0; options[i]; i++)
        argv[5 + i] = options[i];
    struct shoal_error said;
    bool compiled = run(argv, source, &said, error) &&
                    (access(path, F_OK) == 0 || shoal_fail(error, "%s made no code\n%s", argv[0], said.text)) &&
                    read_code(path, code, error);
    unlink(path);
    rmdir(folder);
    return compiled;
}
