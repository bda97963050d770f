/* The suites, each filled by its add_ function. */
#ifndef TESTS_UNIT_SUITES_H
#define TESTS_UNIT_SUITES_H

#include "core/array.h"
#include "shoal_error.h"

#include <check.h>
#include <glib.h>

// clang-format off
#define SUITES(X) \
    X(commands) X(keys) X(targets) X(files) X(messages) X(search) X(smart) X(timing) X(reference) \
    X(solvers) X(properties) X(verification) X(reorder) X(transposed) X(ranges) X(library) \
    X(hiprtc) X(nvrtc) X(shim)
// clang-format on

#define DECLARE_SUITE(name) void add_##name(TCase *tests);
SUITES(DECLARE_SUITE)

/* Both expect `struct shoal_error error` in scope. */
#define ASSERT_SUCCEEDS(call) ck_assert_msg(call, "%.900s", error.text)
#define ASSERT_FAILS(call, part)                                                                                       \
    do {                                                                                                               \
        ck_assert_msg(!(call), "expected a failure that says \"%s\"", part);                                           \
        ck_assert_msg(strstr(error.text, part), "\"%.900s\" does not say \"%s\"", error.text, part);                   \
    } while (0)

#endif
