/* Makes a trial's inputs and checks what it did, on the device, so that no tensor crosses to the host. */
#include "agent/measure/check_arguments.h"

SHOAL_FUNCTION unsigned scramble(unsigned bits)
{
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
}

SHOAL_FUNCTION double absolute(double value)
{
    return value < 0 ? -value : value;
}

SHOAL_FUNCTION float rounded(int type, float value)
{
    return type == SHOAL_TYPE_FP32 ? value : shoal_widen(type, shoal_narrow(type, value));
}

/* Random values keep away from zero, since some matrix units flush subnormal inputs. */
SHOAL_FUNCTION float input_value(const struct check_input *input, long long index)
{
    unsigned chance = scramble(scramble((unsigned)index + input->seed) ^ (input->seed + (unsigned)(index >> 32)));
    unsigned bits = scramble(chance);
    float size = (float)(int)(bits >> 9 | 1) * (1.0F / 8388608) + 1.0F / 64;
    if (input->integers)
        size = chance < input->zero_below    ? 0
               : ~chance < input->wide_below ? CHECK_WIDE_INTEGER
               : bits & 2                    ? 2.0F
                                             : 1.0F;
    return bits & 1 ? -size : size;
}

SHOAL_KERNEL(write_input, struct check_input)
{
    (void)buffers;
    SHOAL_EACH (i, arguments.elements)
        shoal_store(arguments.type, arguments.tensor, i, input_value(&arguments, i));
}

SHOAL_KERNEL(check_input, struct check_input)
{
    (void)buffers;
    unsigned long long changed = 0;
    SHOAL_EACH (i, arguments.elements)
        changed +=
            shoal_load(arguments.type, arguments.tensor, i) != rounded(arguments.type, input_value(&arguments, i));
    if (changed > 0)
        SHOAL_ATOMIC_ADD(arguments.changed, changed);
}

SHOAL_KERNEL(check_guards, struct check_guards)
{
    (void)buffers;
    unsigned damaged = 0;
    SHOAL_EACH (i, arguments.bytes)
        damaged += (unsigned)(arguments.before[i] != CHECK_POISON) + (arguments.after[i] != CHECK_POISON);
    if (damaged > 0)
        SHOAL_ATOMIC_ADD(arguments.damaged, (unsigned long long)damaged);
}

/* Where integers add up to too much to be exact, any finite value passes: the random inputs answer for that element. */
SHOAL_FUNCTION double tolerance_at(const struct check_output *output, long long i)
{
    if (output->exact)
        return output->magnitudes[i] < CHECK_EXACT_BELOW ? 0 : 3e38;
    return output->of_value * absolute(output->expected[i]) + output->of_magnitude * output->magnitudes[i] +
           output->least;
}

SHOAL_FUNCTION int is_poison(const struct check_output *output, long long i)
{
    if (output->type == SHOAL_TYPE_FP32)
        return ((const unsigned *)output->tensor)[i] == 0xffffffffU;
    return ((const unsigned short *)output->tensor)[i] == 0xffff;
}

SHOAL_KERNEL(check_output, struct check_output)
{
    (void)buffers;
    unsigned long long wrong = 0, unwritten = 0, first_inverted = 0;
    float worst = 0;
    SHOAL_EACH (i, arguments.elements) {
        float got = shoal_load(arguments.type, arguments.tensor, i);
        double difference = absolute(got - arguments.expected[i]);
        if (difference <= tolerance_at(&arguments, i) || got == rounded(arguments.type, (float)arguments.expected[i])) {
            if (arguments.magnitudes[i] > 0 && difference < 3e38 && (float)difference > worst * arguments.magnitudes[i])
                worst = (float)difference / arguments.magnitudes[i];
        } else {
            first_inverted = wrong++ == 0 ? ~(unsigned long long)i : first_inverted;
            unwritten += (unsigned)is_poison(&arguments, i);
        }
    }
    struct check_findings *findings = arguments.findings;
    if (shoal_bits(worst) > findings->error_bits)
        SHOAL_ATOMIC_MAX(&findings->error_bits, shoal_bits(worst));
    if (wrong > 0) {
        SHOAL_ATOMIC_ADD(&findings->wrong, wrong);
        SHOAL_ATOMIC_ADD(&findings->unwritten, unwritten);
        SHOAL_ATOMIC_MAX(&findings->first_wrong_inverted, first_inverted);
    }
}

/* Runs after check_output. */
SHOAL_KERNEL(describe_first_wrong, struct check_output)
{
    (void)buffers;
    struct check_findings *findings = arguments.findings;
    SHOAL_EACH (once, findings->wrong > 0) {
        long long i = (long long)~findings->first_wrong_inverted;
        findings->got = shoal_load(arguments.type, arguments.tensor, i);
        findings->expected = arguments.expected[i];
        findings->tolerance = tolerance_at(&arguments, i);
    }
}
