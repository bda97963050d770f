/* A mapping is: a page that holds its length, a fence, the memory, a fence. */
#include "tests/doubles/hip/memory.h"

#include <stdint.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    FENCE = 256 << 10,
};

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

void *fenced_allocate(size_t size, size_t alignment)
{
    size_t open = round_up(size, PAGE);
    size_t length = (size_t)PAGE + FENCE + open + FENCE;
    char *start = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (mprotect(start, PAGE, PROT_READ | PROT_WRITE) != 0 ||
        mprotect(start + PAGE + FENCE, open, PROT_READ | PROT_WRITE) != 0) {
        munmap(start, length);
        return NULL;
    }
    *(size_t *)start = length;
    return start + PAGE + FENCE + open - round_up(size, alignment);
}

bool fenced_release(void *memory)
{
    char *start = (char *)memory - (uintptr_t)memory % PAGE - FENCE - PAGE;
    return munmap(start, *(size_t *)start) == 0;
}
