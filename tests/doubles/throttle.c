/* Preloaded, it stands in for a device that is throttled: while the file SHOAL_TEST_THROTTLE exists, everything takes a
 * measuring child 10,000 times as long by its own clock. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool is_measuring_child(void)
{
    static const char words[] = "--child\0measure";
    char line[64];
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = read(file, line, sizeof line);
    close(file);
    return size > 0 && memmem(line, (size_t)size, words, sizeof words);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    static const long long billion = 1000000000;
    static int measures = -1;
    static long long last_ns, gained_ns;
    if (syscall(SYS_clock_gettime, clock, time) != 0)
        return -1;
    if (measures < 0)
        measures = is_measuring_child();
    const char *path = getenv("SHOAL_TEST_THROTTLE");
    if (!measures || clock != CLOCK_MONOTONIC || !path)
        return 0;
    long long now_ns = time->tv_sec * billion + time->tv_nsec;
    gained_ns += last_ns > 0 && access(path, F_OK) == 0 ? (now_ns - last_ns) * 9999 : 0;
    last_ns = now_ns;
    *time = (struct timespec){(now_ns + gained_ns) / billion, (now_ns + gained_ns) % billion};
    return 0;
}
