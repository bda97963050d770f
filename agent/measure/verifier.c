#include "agent/measure/verifier.h"

#include "agent/measure/timer.h"
#include "agent/measure/tolerance.h"
#include "core/error.h"
#include "core/type.h"
#include "kernels/plan.h"

#include <glib.h>

extern const char check_source[];

struct verifier {
    struct device *device;
    struct module *checks;
    struct shoal_signature signature;
    unsigned seed;
    struct guarded output, findings;
    struct {
        struct guarded inputs[SHOAL_MAX_TENSORS]; /* the output's place is unused */
        struct guarded expected, magnitudes;
    } sets[INPUT_SETS];
};

static const char *const value_names[] = {
    [CHECK_RANDOM] = "random", [CHECK_SMALL_INTEGERS] = "small-integer", [CHECK_LARGE_INTEGERS] = "large-integer"};

void verifier_plan(struct shoal_plan *plan)
{
    struct check_input nothing = {0};
    plan->source = check_source;
    shoal_plan_library(plan, timer_source);
    shoal_plan_launch(plan, shoal_launch_each("write_input", 0), &nothing, sizeof nothing);
}

static size_t tensor_bytes(const struct shoal_signature *signature, int tensor)
{
    return (size_t)signature->tensors[tensor].elements * (size_t)type_size(signature->tensors[tensor].type);
}

static bool check_signature(const struct shoal_signature *signature, struct shoal_error *error)
{
    if (signature->tensor_count > SHOAL_MAX_TENSORS - signature->reads_output || signature->output < 0 ||
        signature->output >= signature->tensor_count || signature->terms < 1)
        return shoal_fail(error, "the operator's signature has no output, no terms or too many tensors");
    for (int i = 0; i < signature->tensor_count; i++) {
        enum shoal_type type = signature->tensors[i].type;
        if (type < SHOAL_FP32 || type > SHOAL_FP64 || type == SHOAL_INT64 || signature->tensors[i].elements < 1)
            return shoal_fail(error, "tensor %d of the operator is empty, or not FP32, FP16, BF16, FP64, INT8 or INT32",
                              i);
    }
    return true;
}

/* It may be more than a size_t holds. */
static double bytes_needed(const struct shoal_signature *signature)
{
    double needed =
        (double)signature->tensors[signature->output].elements * (sizeof(double) + sizeof(float)) * INPUT_SETS;
    for (int i = 0; i < signature->tensor_count; i++)
        needed += (double)signature->tensors[i].elements * type_size(signature->tensors[i].type) *
                  (i == signature->output ? 1 : INPUT_SETS);
    return needed;
}

/* A tenth is left for the runtime. */
bool verifier_could_fit(const struct device *device, const struct shoal_signature *signature)
{
    struct shoal_error reason;
    return check_signature(signature, &reason) && bytes_needed(signature) <= 0.9 * (double)device->memory;
}

static bool check_capacity(const struct verifier *verifier, struct shoal_error *error)
{
    double needed = bytes_needed(&verifier->signature);
    size_t available = 0;
    if (!verifier->device->operations->capacity(verifier->device, &available, error))
        return false;
    return needed <= (double)available ||
           shoal_fail(error, "verifying it needs %.0f MiB of memory, and the device has %zu MiB free",
                      needed / (1 << 20), available >> 20);
}

static bool run(struct verifier *verifier, struct module *module, const struct shoal_plan *plan,
                const struct buffers *buffers, struct shoal_error *error)
{
    double ms = 0;
    return (!plan->overflowed || shoal_fail(error, "there is no memory for a plan")) &&
           device_run_once(verifier->device, &(struct work){module, plan, buffers}, &ms, error) == RUN_DONE;
}

static struct check_input input_of(const struct verifier *verifier, enum input_set set, int tensor)
{
    const struct shoal_signature *signature = &verifier->signature;
    struct check_input input = {
        .tensor = tensor == signature->output ? verifier->output.data : verifier->sets[set].inputs[tensor].data,
        .elements = signature->tensors[tensor].elements,
        .type = (int)signature->tensors[tensor].type,
        .seed = (verifier->seed + (unsigned)((int)set * SHOAL_MAX_TENSORS + tensor)) * 0x9e3779b9U,
    };
    if (set == INPUTS_INTEGERS)
        tolerance_choose_integers(signature, &input);
    return input;
}

static struct check_output output_of(const struct verifier *verifier, enum input_set set)
{
    return (struct check_output){
        .start = input_of(verifier, set, verifier->signature.output),
        .is_read = verifier->signature.reads_output,
        .expected = (const double *)(void *)verifier->sets[set].expected.data,
        .magnitudes = (const float *)(void *)verifier->sets[set].magnitudes.data,
        .findings = (struct check_findings *)(void *)verifier->findings.data,
        .exact = set == INPUTS_INTEGERS,
    };
}

static void plan_input(const struct verifier *verifier, enum input_set set, int tensor, unsigned long long *changed,
                       struct shoal_plan *plan)
{
    struct check_input input = input_of(verifier, set, tensor);
    input.changed = changed;
    shoal_plan_launch(plan, shoal_launch_each(changed ? "check_input" : "write_input", input.elements), &input,
                      sizeof input);
}

static struct buffers buffers_of(const struct verifier *verifier, enum input_set set, void *output, void *workspace)
{
    struct buffers buffers = {.workspace = workspace};
    for (int i = 0; i < verifier->signature.tensor_count; i++)
        buffers.tensors[i] = i == verifier->signature.output ? output : verifier->sets[set].inputs[i].data;
    return buffers;
}

static bool make_set(struct verifier *verifier, enum input_set set, struct module *reference,
                     const struct shoal_plan *reference_plan, struct shoal_error *error)
{
    const struct shoal_signature *signature = &verifier->signature;
    struct guarded *expected = &verifier->sets[set].expected;
    struct guarded *magnitudes = &verifier->sets[set].magnitudes;
    size_t elements = (size_t)signature->tensors[signature->output].elements;
    SCOPED_PLAN writes = {0};
    for (int i = 0; i < signature->tensor_count; i++) {
        if (i == signature->output)
            continue;
        if (!guarded_allocate(&verifier->sets[set].inputs[i], verifier->device, tensor_bytes(signature, i), error))
            return false;
        plan_input(verifier, set, i, NULL, &writes);
    }
    if (!guarded_allocate(expected, verifier->device, elements * sizeof(double), error) ||
        !guarded_allocate(magnitudes, verifier->device, elements * sizeof(float), error) ||
        !guarded_fill(expected, 0, error) || !guarded_fill(magnitudes, 0, error))
        return false;
    struct buffers buffers = buffers_of(verifier, set, expected->data, magnitudes->data);
    if (signature->reads_output) {
        plan_input(verifier, set, signature->output, NULL, &writes);
        buffers.tensors[signature->tensor_count] = verifier->output.data;
    }
    return run(verifier, verifier->checks, &writes, &buffers, error) &&
           (run(verifier, reference, reference_plan, &buffers, error) || fail_within(error, "the reference failed"));
}

struct verifier *verifier_new(struct device *device, struct module *checks, const struct shoal_signature *signature,
                              struct module *reference, const struct shoal_plan *reference_plan, unsigned seed,
                              struct shoal_error *error)
{
    struct verifier *verifier = g_new(struct verifier, 1);
    *verifier = (struct verifier){.device = device, .checks = checks, .signature = *signature, .seed = seed};
    bool made = check_signature(signature, error) && check_capacity(verifier, error) &&
                guarded_allocate(&verifier->output, device, tensor_bytes(signature, signature->output), error) &&
                guarded_allocate(&verifier->findings, device, sizeof(struct check_findings), error) &&
                make_set(verifier, INPUTS_RANDOM, reference, reference_plan, error) &&
                make_set(verifier, INPUTS_INTEGERS, reference, reference_plan, error);
    if (!made)
        g_clear_pointer(&verifier, verifier_free);
    return verifier;
}

void verifier_free(struct verifier *verifier)
{
    if (!verifier)
        return;
    for (int set = 0; set < INPUT_SETS; set++) {
        for (int i = 0; i < SHOAL_MAX_TENSORS; i++)
            guarded_release(&verifier->sets[set].inputs[i]);
        guarded_release(&verifier->sets[set].expected);
        guarded_release(&verifier->sets[set].magnitudes);
    }
    guarded_release(&verifier->output);
    guarded_release(&verifier->findings);
    g_free(verifier);
}

bool verifier_arm(struct verifier *verifier, enum input_set set, const struct guarded *workspace,
                  struct buffers *buffers, struct shoal_error *error)
{
    *buffers = buffers_of(verifier, set, verifier->output.data, workspace->data);
    struct check_output output = output_of(verifier, set);
    SCOPED_PLAN writes = {0};
    if (output.is_read)
        plan_input(verifier, set, verifier->signature.output, NULL, &writes);
    else if (type_is_integer((enum shoal_type)output.start.type))
        shoal_plan_launch(&writes, shoal_launch_each("poison_integers", output.start.elements), &output, sizeof output);
    else
        return guarded_fill(&verifier->output, CHECK_POISON, error);
    return run(verifier, verifier->checks, &writes, buffers, error);
}

static void plan_checks(const struct verifier *verifier, enum input_set set, const struct guarded *workspace,
                        double algorithm_error, struct shoal_plan *plan)
{
    const struct shoal_signature *signature = &verifier->signature;
    struct check_findings *findings = (struct check_findings *)(void *)verifier->findings.data;
    for (int i = 0; i < signature->tensor_count; i++) {
        bool is_output = i == signature->output;
        guarded_plan_check(is_output ? &verifier->output : &verifier->sets[set].inputs[i], &findings->damaged[i], plan);
        if (!is_output)
            plan_input(verifier, set, i, &findings->changed[i], plan);
    }
    guarded_plan_check(workspace, &findings->damaged[SHOAL_WORKSPACE], plan);

    struct check_output output = output_of(verifier, set);
    tolerance_choose(signature, algorithm_error, &output);
    shoal_plan_launch(plan, shoal_launch_each("check_output", output.start.elements), &output, sizeof output);
    shoal_plan_launch(plan, shoal_launch_each("describe_first_wrong", 1), &output, sizeof output);
}

static bool stayed_inside(const struct check_findings *findings, struct shoal_error *error)
{
    if (findings->damaged[SHOAL_WORKSPACE] > 0)
        return shoal_fail(error, "it wrote %llu bytes outside its workspace", findings->damaged[SHOAL_WORKSPACE]);
    for (int i = 0; i < SHOAL_MAX_TENSORS; i++) {
        if (findings->damaged[i] > 0)
            return shoal_fail(error, "it wrote %llu bytes outside tensor %d", findings->damaged[i], i);
        if (findings->changed[i] > 0)
            return shoal_fail(error, "it changed %llu elements of tensor %d, an input", findings->changed[i], i);
    }
    return true;
}

enum verdict verifier_check(struct verifier *verifier, enum input_set set, const struct guarded *workspace,
                            double algorithm_error, double *measured_error, struct shoal_error *error)
{
    SCOPED_PLAN checks = {0};
    struct check_findings findings;
    struct device *device = verifier->device;
    plan_checks(verifier, set, workspace, algorithm_error, &checks);
    if (!guarded_fill(&verifier->findings, 0, error) ||
        !run(verifier, verifier->checks, &checks, &(struct buffers){0}, error) ||
        !device->operations->read(device, &findings, verifier->findings.data, sizeof findings, error))
        return VERDICT_FAULT;
    if (!stayed_inside(&findings, error))
        return VERDICT_TRESPASS;
    float worst = 0;
    memcpy(&worst, &findings.error_bits, sizeof worst);
    *measured_error = worst;
    if (findings.gaps > 0) {
        shoal_error_set(error, "it wrote %llu elements in the gaps of its output", findings.gaps);
        return VERDICT_WRONG;
    }
    if (findings.wrong == 0)
        return VERDICT_RIGHT;
    int digits = verifier->signature.tensors[verifier->signature.output].type == SHOAL_FP64 ? 17 : 10;
    g_autofree char *unwritten = g_strdup_printf(", %llu of them left unwritten", findings.unwritten);
    shoal_error_set(error,
                    "%llu of %" G_GINT64_FORMAT " elements are wrong on %s inputs%s: element %llu is %.*g, and should "
                    "be %.*g within %.3g",
                    findings.wrong, verifier->signature.tensors[verifier->signature.output].elements,
                    value_names[output_of(verifier, set).start.values], findings.unwritten > 0 ? unwritten : "",
                    ~findings.first_wrong_inverted, digits, findings.got, digits, findings.expected,
                    findings.tolerance);
    return VERDICT_WRONG;
}
