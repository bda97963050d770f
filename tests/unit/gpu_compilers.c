/* The real hipRTC and NVRTC, which need no GPU, compile the kernels. A compiler that is not installed is passed over,
 * unless SHOAL_TEST_REQUIRE names it. */
#include "core/target.h"
#include "kernels/conv/gpu_gemm.h"
#include "kernels/conv/operator.h"
#include "kernels/device/compiler.h"
#include "kernels/device/vendor.h"
#include "kernels/plan.h"
#include "kernels/space.h"
#include "tests/unit/rig.h"
#include "tests/unit/suites.h"

static const char *const targets[] = {"gfx90a68", "gfx1030_36", "sm90_132"};
enum {
    FIRST_CUDA = 2
};

/* Each direction and each type, with chunks that are copied and chunks that are gathered. */
static const char *const keys[] = {
    "256-14-14-3x3-256-14-14-128-1x1-1x1-1x1-0-NHWC-NHWC-NHWC-FP16-F",
    "128-28-28-3x3-256-56-56-32-1x1-2x2-1x1-0-NHWC-NHWC-NHWC-BF16-B",
    "64-112-112-7x7-3-224-224-128-3x3-2x2-1x1-0-NHWC-NHWC-NHWC-FP16-W",
    "16-8-28-28-3x3x3-32-8-28-28-2-1x1x1-1x1x1-1x1x1-0-NCDHW-FP32-F_g2",
};

static bool is_installed(const struct shoal_target *target)
{
    struct shoal_error error;
    char name[COMPILER_NAME_SIZE];
    const char *required = g_getenv("SHOAL_TEST_REQUIRE");
    if (compiler_name(target->kind, name, &error))
        return true;
    ck_assert_msg(!required || !strstr(required, vendor_of(target->kind)->compiler_name), "%.900s", error.text);
    printf("skipped %s: %s\n", target->name, error.text);
    return false;
}

static void assert_compiles(const struct shoal_target *target, const struct shoal_plan *plan)
{
    struct shoal_error error;
    struct code code;
    char *text = plan_text(plan, target, &error);
    ASSERT_SUCCEEDS(text && compiler_compile(target, text, &code, &error));
    for (int i = 0; i < plan->launch_count; i++)
        ck_assert_ptr_nonnull(
            memmem(code.bytes, code.size, plan->launches[i].kernel, strlen(plan->launches[i].kernel)));
    ck_assert_ptr_nonnull(memmem(code.bytes, code.size, target->architecture, strlen(target->architecture)));
    free(code.bytes);
    free(text);
}

START_TEST(all_kernels_compile)
{
    struct shoal_error error;
    struct shoal_target target;
    ASSERT_SUCCEEDS(target_read(targets[_i], &target, &error));
    if (!is_installed(&target))
        return;
    struct shoal_conv conv = conv_of(keys[_i % COUNT(keys)]);
    SCOPED_PLAN checks = {0};
    SCOPED_PLAN reference = {0};
    verifier_plan(&checks);
    conv_operator.reference(&conv, &target, &reference);
    assert_compiles(&target, &checks);
    assert_compiles(&target, &reference);
    for (int i = 0; i < COUNT(keys); i++) {
        struct space space;
        SCOPED_PLAN plan = {0};
        conv = conv_of(keys[i]);
        ASSERT_SUCCEEDS(space_list(&gpu_gemm_solver, &conv, &target, &space, &error));
        gpu_gemm_solver.plan(&conv, &target, &space.configs[i % 2 ? 0 : space.default_index], &plan);
        assert_compiles(&target, &plan);
        space_clear(&space);
    }
}
END_TEST

START_TEST(a_failure_carries_the_compilers_log)
{
    struct shoal_error error;
    struct shoal_target target;
    struct code code;
    ASSERT_SUCCEEDS(target_read(targets[_i], &target, &error));
    if (is_installed(&target))
        ASSERT_FAILS(compiler_compile(&target, "__global__ void k() { no_such_thing(); }", &code, &error),
                     "no_such_thing");
}
END_TEST

/* Loading fails unless the installed library has every function of the table. */
START_TEST(the_hip_runtime_fills_its_table)
{
    struct shoal_error error;
    struct shoal_target target;
    struct gpu_runtime runtime;
    ASSERT_SUCCEEDS(target_read("gfx90a68", &target, &error));
    if (!is_installed(&target))
        return;
    ASSERT_SUCCEEDS(vendor_load_runtime(&hip_vendor, &runtime, &error));
    ASSERT_FAILS(vendor_check(&runtime, 2, "allocate", &error), "cannot allocate: hipErrorOutOfMemory (2)");
}
END_TEST

void add_hiprtc(TCase *tests)
{
    tcase_add_loop_test(tests, all_kernels_compile, 0, FIRST_CUDA);
    tcase_add_loop_test(tests, a_failure_carries_the_compilers_log, 0, 1);
    tcase_add_test(tests, the_hip_runtime_fills_its_table);
}

void add_nvrtc(TCase *tests)
{
    tcase_add_loop_test(tests, all_kernels_compile, FIRST_CUDA, COUNT(targets));
    tcase_add_loop_test(tests, a_failure_carries_the_compilers_log, FIRST_CUDA, FIRST_CUDA + 1);
}
