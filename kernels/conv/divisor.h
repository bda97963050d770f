/* Division by a number that the host knows, as a multiplication. This is both C and HIP. */
#ifndef KERNELS_CONV_DIVISOR_H
#define KERNELS_CONV_DIVISOR_H

/* For 0 <= n < 2^31: n / value = (high word of n * multiplier + n) >> shift. */
struct conv_divisor {
    unsigned value, multiplier, shift;
};

#if defined(SHOAL_KERNEL_H)

/* Takes the lowest digit off a number in mixed radix. */
SHOAL_FUNCTION unsigned take_digit(unsigned &number, const conv_divisor &radix)
{
    const unsigned quotient = (__umulhi(number, radix.multiplier) + number) >> radix.shift;
    const unsigned digit = number - quotient * radix.value;
    number = quotient;
    return digit;
}

#else

static inline struct conv_divisor divisor_of(long long value)
{
    unsigned shift = 0;
    while (1LL << shift < value)
        shift++;
    unsigned long long excess = (unsigned long long)((1LL << shift) - value);
    return (struct conv_divisor){(unsigned)value, (unsigned)((excess << 32) / (unsigned long long)value + 1), shift};
}

#endif
#endif
