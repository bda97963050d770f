/* Verification takes the least accurate right kernel, and refuses the mistakes that a tolerance alone would pass. */
#include "tests/plugin/faults.h"
#include "tests/unit/rig.h"
#include "tests/unit/suites.h"

/* The test plug-in is linked in. */
static struct measurement try_fault(struct rig *rig, int fault)
{
    return rig_try(rig, shoal_plugin.solvers[0], &(struct shoal_config){{fault}});
}

static void assert_right(struct rig *rig, int fault)
{
    struct measurement measurement = try_fault(rig, fault);
    ck_assert_msg(measurement.outcome == OUTCOME_OK, "%s: %.900s", rig->key, measurement.message.text);
}

static void assert_wrong(struct rig *rig, int fault)
{
    struct measurement measurement = try_fault(rig, fault);
    ck_assert_msg(measurement.outcome == OUTCOME_WRONG_OUTPUT, "%s: fault %d ends in %s", rig->key, fault,
                  outcome_name(measurement.outcome));
}

/* Sums of 18, 4,608 and 1,605,632 terms. */
static const char *const shapes[] = {
    "2-12-12-3x3-4-10-10-2-0x0-1x1-1x1-0-NCHW-FP32-F",
    "512-5-5-3x3-4-3-3-1-0x0-1x1-1x1-0-NCHW-FP32-F",
    "2-112-112-2x2-2-113-113-128-0x0-1x1-1x1-0-NCHW-FP32-W",
};

START_TEST(mistakes_are_refused_at_every_length_and_type)
{
    struct rig rig;
    struct shoal_conv conv = conv_of(shapes[_i % COUNT(shapes)]);
    enum shoal_type type = (enum shoal_type)(SHOAL_FP32 + _i / COUNT(shapes));
    for (int tensor = 0; tensor < SHOAL_CONV_TENSORS; tensor++)
        conv.tensors[tensor].type = type;
    rig_open(&rig);
    rig_prepare(&rig, &conv, (unsigned)_i);
    assert_right(&rig, FAULT_NONE);
    assert_wrong(&rig, FAULT_ZEROS);
    assert_wrong(&rig, FAULT_ROUGH_ZEROS);
    assert_wrong(&rig, FAULT_DROPPED_TILE);
    if (type == SHOAL_FP32) {
        assert_wrong(&rig, FAULT_TF32);
        assert_wrong(&rig, FAULT_TF32_IN_X);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(no_draw_of_the_inputs_changes_the_verdict)
{
    struct rig rig;
    struct shoal_conv conv = conv_of("2-64-64-2x2-2-65-65-4-0x0-1x1-1x1-0-NCHW-FP32-W");
    rig_open(&rig);
    for (unsigned seed = 0; seed < 100; seed++) {
        rig_prepare(&rig, &conv, seed);
        assert_right(&rig, FAULT_NONE);
        assert_wrong(&rig, FAULT_DROPPED_TILE);
        assert_wrong(&rig, FAULT_TF32);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(an_inexact_algorithm_is_held_to_its_declared_error)
{
    struct rig rig;
    struct shoal_conv conv = conv_of(shapes[0]);
    rig_open(&rig);
    rig_prepare(&rig, &conv, 1);
    struct measurement rough = try_fault(&rig, FAULT_ROUGH);
    struct measurement plain = try_fault(&rig, FAULT_NONE);
    ck_assert_int_eq(rough.outcome, OUTCOME_OK);
    ck_assert(rough.error > 2e-6 && rough.error < 1.1e-5);
    ck_assert(plain.error > 0 && plain.error < 5e-7);
    rig_close(&rig);
}
END_TEST

void add_verification(TCase *tests)
{
    tcase_add_loop_test(tests, mistakes_are_refused_at_every_length_and_type, 0, 3 * COUNT(shapes));
    tcase_add_test(tests, no_draw_of_the_inputs_changes_the_verdict);
    tcase_add_test(tests, an_inexact_algorithm_is_held_to_its_declared_error);
}
