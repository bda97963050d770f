/* Prints one core's peak of fp32 multiply-adds in GFLOP/s: the best of many short runs of independent chains. */
#include <stdio.h>
#include <time.h>

#ifndef VECTOR_BYTES
#define VECTOR_BYTES 16
#endif

typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

/* As many as fit the registers, which is more than the units times their latency. */
#if VECTOR_BYTES == 64 || defined(__aarch64__)
#define CHAINS 24
#else
#define CHAINS 12
#endif

enum {
    STEPS = 500000,
    RUNS = 1000,
};

static double now_s(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* The compiler may neither know `seed` nor drop what is put there. */
static double run_s(volatile vector *seed)
{
    const vector factor = *seed;
    const vector term = *seed;
    vector chains[CHAINS];
    double began = now_s();
#pragma GCC unroll 24
    for (int i = 0; i < CHAINS; i++)
        chains[i] = *seed;
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 24
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * factor + term;
    }
#pragma GCC unroll 24
    for (int i = 0; i < CHAINS; i++)
        *seed = chains[i];
    return now_s() - began;
}

int main(void)
{
    double best_s = 1e9;
    for (int run = 0; run < RUNS; run++) {
        volatile vector seed = (vector){0} + 0.5F;
        double seconds = run_s(&seed);
        best_s = seconds < best_s ? seconds : best_s;
    }
    printf("%.2f\n", 2.0 * STEPS * CHAINS * VECTOR_BYTES / sizeof(float) / best_s / 1e9);
    return 0;
}
