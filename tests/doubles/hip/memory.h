/* Memory that ends at pages which fault, and has more of them within a page of its start. */
#ifndef TESTS_DOUBLES_HIP_MEMORY_H
#define TESTS_DOUBLES_HIP_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* NULL if there is none. The size is rounded up to the alignment. */
void *fenced_allocate(size_t size, size_t alignment);
bool fenced_release(void *memory);

#endif
