/* Which problems the convolution's solvers take, on targets that need not be here. */
#include "kernels/conv/solvers.h"
#include "core/target.h"
#include "kernels/space.h"
#include "tests/unit/rig.h"
#include "tests/unit/suites.h"

START_TEST(every_target_has_a_space_for_every_problem)
{
    static const char *const names[] = {"cpu-sse2",   "cpu-avx512", "cpu-neon", "gfx90878", "gfx90a68",
                                        "gfx1030_36", "sm75_40",    "sm86_82",  "sm90_132"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct shoal_error error;
    for (int i = 0; i < 20 * COUNT(names); i++) {
        struct shoal_target target;
        struct space space;
        ASSERT_SUCCEEDS(target_read(names[i % COUNT(names)], &target, &error));
        struct shoal_conv conv = random_conv(random, (enum shoal_type)g_rand_int_range(random, 1, 4),
                                             (enum shoal_conv_direction) "FBW"[g_rand_int_range(random, 0, 3)]);
        conv.batch *= g_rand_boolean(random) ? 1 : 256;
        const struct shoal_solver *solver = target.kind == SHOAL_CPU ? &cpu_gemm_solver : &gpu_fma_solver;
        ASSERT_SUCCEEDS(space_list(solver, &conv, &target, &space, &error));
        ck_assert_msg(space.count > 0, "%s has none", target.name);
        space_clear(&space);
    }
}
END_TEST

START_TEST(refusals_give_their_reason)
{
    static const char *const cases[][3] = {
        {"cpu-avx2", "8-8-8-1x1-8-8-8-1-0x0-1x1-1x1-0-NCHW-INT8-F", "an INT32 output"},
        {"cpu-avx2", "8-8-8-1x1-8-8-8-1-0x0-1x1-1x1-0-NCHW-FP16-F_ciFP8", "no casts"},
        {"cpu-avx2", "8-8-8-1x1-8-8-8-1-0x0-1x1-1x1-1-NCHW-FP32-F", "no bias"},
        {"cpu-avx2", "8-8-8-1x1-8-8-8-1-0x0-1x1-1x1-0-NCHW-FP32-F_new", "suffix _new"},
        {"cpu-avx2", "8-8-8-1x1-8-8-8-1-0x0-1x1-1x1-0-NCHWc-NCHWc-NCHWc-FP16-F", "vectorised"},
        {"sm90_132", "1024-1024-1024-1x1-8-1024-1024-1-0x0-1x1-1x1-0-NCHW-FP16-F", "2^30 elements"},
        {"sm90_132", "8-8-8-1x1-8-8-8-1-0x0-1x1-1x1-0-NCHW-FP32-F", "has no matrix unit for FP32"},
        {"gfx90878", "8-8-8-1x1-8-8-8-1-0x0-1x1-1x1-0-NCHW-BF16-F", "gfx908 has no matrix unit for BF16"},
        {"gfx1030_36", "8-8-8-1x1-8-8-8-1-0x0-1x1-1x1-0-NCHW-FP16-F", "gfx1030 has no matrix unit for FP16"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        struct shoal_error error;
        struct shoal_target target;
        struct shoal_conv conv = conv_of(cases[i][1]);
        ASSERT_SUCCEEDS(target_read(cases[i][0], &target, &error));
        ASSERT_FAILS((target.kind == SHOAL_CPU ? &cpu_gemm_solver : &gpu_gemm_solver)->applies(&conv, &target, &error),
                     cases[i][2]);
    }
}
END_TEST

void add_solvers(TCase *tests)
{
    tcase_add_test(tests, every_target_has_a_space_for_every_problem);
    tcase_add_test(tests, refusals_give_their_reason);
}
