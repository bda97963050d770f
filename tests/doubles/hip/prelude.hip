/* What hipRTC has built in, for a host compiler. Definitions: SHIM_ARCHITECTURE, and the real compiler's own
 * __gfx*__ and __AMDGCN_WAVEFRONT_SIZE. */
extern "C" {
#include "tests/doubles/hip/shim.h"
}

#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define threadIdx (shim.thread)
#define blockIdx (shim.block)
#define blockDim (shim.block_size)
#define gridDim (shim.grid_size)
#define __syncthreads shim_block_barrier
#define __builtin_amdgcn_s_barrier shim_block_barrier
#define __builtin_amdgcn_wave_barrier shim_wave_barrier
#define __threadfence()
#define __ldg(place) (*(place))
#define __umulhi(a, b) ((unsigned)((unsigned long long)(unsigned)(a) * (unsigned)(b) >> 32))
#define __umul64hi(a, b) ((unsigned long long)((unsigned __int128)(a) * (unsigned long long)(b) >> 64))
#define __float_as_uint(value) __builtin_bit_cast(unsigned, (float)(value))
#define __uint_as_float(bits) __builtin_bit_cast(float, (unsigned)(bits))
#define __float_as_int(value) __builtin_bit_cast(int, (float)(value))
#define __int_as_float(bits) __builtin_bit_cast(float, (int)(bits))
#define fmaf __builtin_fmaf
#define fma __builtin_fma
#define fabsf __builtin_fabsf
#define rintf __builtin_rintf
#define rint __builtin_rint
#define fminf __builtin_fminf
#define fmaxf __builtin_fmaxf

typedef unsigned long size_t;
constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;

#define SHIM_VECTORS(name, T)                                                                                          \
    struct alignas(2 * sizeof(T)) name##2                                                                              \
    {                                                                                                                  \
        T x, y;                                                                                                        \
    };                                                                                                                 \
    struct alignas(4 * sizeof(T)) name##4                                                                              \
    {                                                                                                                  \
        T x, y, z, w;                                                                                                  \
    };
SHIM_VECTORS(float, float)
SHIM_VECTORS(int, int)
SHIM_VECTORS(uint, unsigned)

template <typename A, typename B>
inline auto min(A a, B b)
{
    return b < a ? b : a;
}

template <typename A, typename B>
inline auto max(A a, B b)
{
    return b > a ? b : a;
}

/* One thread runs at a time, so every operation is atomic. */
#define SHIM_ATOMIC(name, result)                                                                                      \
    template <typename T, typename U>                                                                                  \
    inline T name(T *place, U value)                                                                                   \
    {                                                                                                                  \
        const T old = *place;                                                                                          \
        *place = result;                                                                                               \
        return old;                                                                                                    \
    }
SHIM_ATOMIC(atomicAdd, old + (T)value)
SHIM_ATOMIC(atomicMax, max(old, (T)value))
SHIM_ATOMIC(atomicExch, (T)value)

/* `lane` is the caller's own, within its group of `width`. */
#define SHIM_SHUFFLE(name, source)                                                                                     \
    template <typename T>                                                                                              \
    inline T name(T value, unsigned operand, unsigned width = warpSize)                                                \
    {                                                                                                                  \
        const unsigned own = threadIdx.x % warpSize, lane = own % width, from = source;                                \
        unsigned long long bits = 0;                                                                                   \
        __builtin_memcpy(&bits, &value, sizeof value);                                                                 \
        bits = shim_shuffle(bits, from < width ? own - lane + from : own);                                             \
        __builtin_memcpy(&value, &bits, sizeof value);                                                                 \
        return value;                                                                                                  \
    }
SHIM_SHUFFLE(__shfl, operand % width)
SHIM_SHUFFLE(__shfl_xor, lane ^ operand)
SHIM_SHUFFLE(__shfl_down, lane + operand)
SHIM_SHUFFLE(__shfl_up, lane - operand)

template <typename T, int COUNT>
using shim_vector = T __attribute__((ext_vector_type(COUNT)));

/* A `short` holds the bits of a bf16. */
template <typename T>
inline float shim_widen(T value)
{
    return __is_same(T, short) ? __uint_as_float((unsigned)value << 16) : (float)value;
}

template <unsigned SIDE, unsigned DEPTH, typename Element, typename Operand, typename Sums>
inline Sums shim_multiply(Operand a, Operand b, Sums c, int modifiers)
{
    constexpr int COUNT = SIDE * DEPTH / 64, SUMS = SIDE * SIDE / 64;
    static_assert(sizeof a == COUNT * sizeof(Element));
    float wide_a[COUNT], wide_b[COUNT], d[SUMS];
    if (modifiers)
        shim_fault("the broadcast modifiers of MFMA are not emulated");
    for (int e = 0; e < COUNT; e++) {
        wide_a[e] = shim_widen(((const Element *)&a)[e]);
        wide_b[e] = shim_widen(((const Element *)&b)[e]);
    }
    shim_mfma(SIDE, DEPTH, wide_a, wide_b, d);
    return c + __builtin_convertvector((__builtin_bit_cast(shim_vector<float, SUMS>, d)), Sums);
}

#define SHIM_MFMA(name, SIDE, DEPTH, Element, Operand, Sum)                                                            \
    template <typename = void>                                                                                         \
    __attribute__((noinline)) auto __builtin_amdgcn_mfma_##name(                                                       \
        Operand a, Operand b, shim_vector<Sum, SIDE * SIDE / 64> c, int cbsz, int abid, int blgp)                      \
    {                                                                                                                  \
        return shim_multiply<SIDE, DEPTH, Element>(a, b, c, cbsz | abid | blgp);                                       \
    }
typedef shim_vector<_Float16, 4> shim_halves;
typedef shim_vector<short, 4> shim_shorts;

#if __AMDGCN_WAVEFRONT_SIZE == 64 && (defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__))
SHIM_MFMA(f32_16x16x4f32, 16, 4, float, float, float)
SHIM_MFMA(f32_32x32x2f32, 32, 2, float, float, float)
SHIM_MFMA(f32_16x16x16f16, 16, 16, _Float16, shim_halves, float)
SHIM_MFMA(f32_32x32x8f16, 32, 8, _Float16, shim_halves, float)
#endif
#if defined(__gfx90a__) || defined(__gfx942__)
SHIM_MFMA(f32_16x16x16bf16_1k, 16, 16, short, shim_shorts, float)
SHIM_MFMA(f32_32x32x8bf16_1k, 32, 8, short, shim_shorts, float)
#endif
#if defined(__gfx908__) || defined(__gfx90a__)
SHIM_MFMA(i32_16x16x16i8, 16, 16, signed char, int, int)
#elif defined(__gfx942__)
SHIM_MFMA(i32_16x16x32_i8, 16, 32, signed char, long, int)
#endif

/* What the __shared__ variables are bound to. */
struct shim_static {
    template <typename T>
    operator T &() const
    {
        return *(T *)shim_static_shared(sizeof(T));
    }
};

struct shim_dynamic {
    template <typename T>
    operator T *&() const
    {
        return *(T **)&shim.dynamic_shared;
    }
};

template <auto KERNEL, typename... Parameters>
inline void shim_run_threads(const Parameters... parameters)
{
    while (shim.unstarted > 0) {
        shim.unstarted--;
        shim.thread.x = shim.next_thread;
        shim.next_thread += shim.step;
        KERNEL(parameters...);
    }
}

template <auto KERNEL, typename Buffers, typename Arguments>
constexpr shim_kernel shim_describe(void (*)(Buffers, Arguments), unsigned most_threads = 1024, unsigned = 0)
{
    return {[](void **given) { shim_run_threads<KERNEL>(*(Buffers *)given[0], *(Arguments *)given[1]); }, most_threads,
            warpSize, SHIM_ARCHITECTURE};
}

/* The compiler's checks of alignment and of array bounds call these. */
struct shim_location {
    const char *file;
    unsigned line;
};

#define SHIM_HANDLER(name, what)                                                                                       \
    extern "C" __attribute__((visibility("hidden"), no_sanitize("undefined"))) void __ubsan_handle_##name##_abort(     \
        const shim_location *at, long value)                                                                           \
    {                                                                                                                  \
        shim_fault("%s:%u: " what, at->file, at->line, value);                                                         \
    }
SHIM_HANDLER(type_mismatch_v1, "the address %#lx is misaligned")
SHIM_HANDLER(out_of_bounds, "the index %ld is outside its array")
