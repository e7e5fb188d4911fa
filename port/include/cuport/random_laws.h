// cuRAND's distributions, for each of its generators.
#pragma once
#pragma GCC system_header
#include <math.h>

#include "random_engines.h"

namespace __cuport {

// Uniform numbers are above 0 and up to 1.

__CUPORT_HD_WRAPPER float unit(unsigned word) { return (float(word) + 0.5f) * 0x1p-32f; }
__CUPORT_HD_WRAPPER double unit(unsigned first, unsigned second) {
    return (double(first ^ u64(second) << 21) + 0.5) * 0x1p-53;
}

template <class _State> __host__ __device__ inline float next_float(_State *state) { return unit<>(curand(state)); }
template <class _State> __host__ __device__ inline double next_double(_State *state) {
    unsigned first = curand(state);
    return unit<>(first, curand(state));
}
__host__ __device__ inline double next_double(curandStateMRG32k3a *state) {
    return mrg_next<>(state) * (1.0 / 4294967087.0);
}
__host__ __device__ inline float next_float(curandStateMRG32k3a *state) { return float(next_double(state)); }

// Box and Muller's transform.

__CUPORT_RANDOM float2 normal_pair(float u, float v) {
    float radius = sqrtf(-2 * logf(u)), angle = v * 6.28318530718f;
#ifdef __CUDA_ARCH__
    return make_float2(radius * __sinf(angle), radius * __cosf(angle));
#else
    return make_float2(radius * sinf(angle), radius * cosf(angle));
#endif
}
__CUPORT_RANDOM double2 normal_pair(double u, double v) {
    double radius = sqrt(-2 * log(u)), angle = v * 6.283185307179586;
    return make_double2(radius * sin(angle), radius * cos(angle));
}

__CUPORT_HD_WRAPPER float log_normal(float x, float mean, float deviation) { return expf(mean + deviation * x); }
__CUPORT_HD_WRAPPER double log_normal(double x, double mean, double deviation) { return exp(mean + deviation * x); }

// Which distribution a waiting value is of.
enum { waiting_normal = 1, waiting_log_normal };

} // namespace __cuport

// The functions that all generators have, for the type T of a number and the suffix of its functions.
#define __CUPORT_NORMALS(State, T, suffix)                                                               \
    __CUPORT_RANDOM T##2 curand_normal2##suffix(State *state) {                                          \
        T u = __cuport::next_##T(state);                                                                 \
        return __cuport::normal_pair<>(u, __cuport::next_##T(state));                                    \
    }                                                                                                    \
    __CUPORT_RANDOM T##2 curand_log_normal2##suffix(State *state, T mean, T deviation) {                 \
        T##2 pair = curand_normal2##suffix<>(state);                                                     \
        return make_##T##2(__cuport::log_normal<>(pair.x, mean, deviation),                              \
                           __cuport::log_normal<>(pair.y, mean, deviation));                             \
    }                                                                                                    \
    __CUPORT_RANDOM T curand_normal##suffix(State *state) {                                              \
        __CUPORT_ONE_OF(T, suffix, waiting_normal, curand_normal2##suffix<>(state))                      \
    }                                                                                                    \
    __CUPORT_RANDOM T curand_log_normal##suffix(State *state, T mean, T deviation) {                     \
        __CUPORT_ONE_OF(T, suffix, waiting_log_normal, curand_log_normal2##suffix<>(state, mean, deviation)) \
    }
#define __CUPORT_ONE_OF(T, suffix, waiting, draw)                                                        \
    if (state->boxmuller_flag##suffix == __cuport::waiting) {                                            \
        state->boxmuller_flag##suffix = 0;                                                               \
        return state->boxmuller_extra##suffix;                                                           \
    }                                                                                                    \
    T##2 pair = draw;                                                                                    \
    state->boxmuller_flag##suffix = __cuport::waiting, state->boxmuller_extra##suffix = pair.y;          \
    return pair.x;
#define __CUPORT_LAWS(State)                                                                             \
    __CUPORT_RANDOM float curand_uniform(State *state) { return __cuport::next_float(state); }           \
    __CUPORT_NORMALS(State, float, )                                                                     \
    __CUPORT_NORMALS(State, double, _double)
__CUPORT_LAWS(curandStateXORWOW)
__CUPORT_LAWS(curandStatePhilox4_32_10)
__CUPORT_LAWS(curandStateMRG32k3a)
#undef __CUPORT_NORMALS
#undef __CUPORT_ONE_OF
#undef __CUPORT_LAWS

__CUPORT_RANDOM double curand_uniform_double(curandStateXORWOW *state) { return __cuport::next_double(state); }
__CUPORT_RANDOM double curand_uniform_double(curandStateMRG32k3a *state) { return __cuport::next_double(state); }
// This one takes a single word.
__CUPORT_RANDOM double curand_uniform_double(curandStatePhilox4_32_10 *state) {
    return (curand<>(state) + 1.0) * 0x1p-32;
}

__CUPORT_RANDOM float4 curand_uniform4(curandStatePhilox4_32_10 *state) {
    using __cuport::unit;
    uint4 words = curand4<>(state);
    return make_float4(unit<>(words.x), unit<>(words.y), unit<>(words.z), unit<>(words.w));
}
__CUPORT_RANDOM double2 curand_uniform2_double(curandStatePhilox4_32_10 *state) {
    uint4 words = curand4<>(state);
    return make_double2(__cuport::unit<>(words.x, words.y), __cuport::unit<>(words.z, words.w));
}
__CUPORT_RANDOM double4 curand_uniform4_double(curandStatePhilox4_32_10 *state) {
    double2 low = curand_uniform2_double<>(state), high = curand_uniform2_double<>(state);
    return make_double4(low.x, low.y, high.x, high.y);
}

#define __CUPORT_QUADS(T, suffix)                                                                        \
    __CUPORT_RANDOM T##4 curand_normal4##suffix(curandStatePhilox4_32_10 *state) {                       \
        T##4 u = curand_uniform4##suffix<>(state);                                                       \
        T##2 low = __cuport::normal_pair<>(u.x, u.y), high = __cuport::normal_pair<>(u.z, u.w);          \
        return make_##T##4(low.x, low.y, high.x, high.y);                                                \
    }                                                                                                    \
    __CUPORT_RANDOM T##4 curand_log_normal4##suffix(curandStatePhilox4_32_10 *state, T mean, T deviation) { \
        using __cuport::log_normal;                                                                      \
        T##4 n = curand_normal4##suffix<>(state);                                                        \
        return make_##T##4(log_normal<>(n.x, mean, deviation), log_normal<>(n.y, mean, deviation),       \
                           log_normal<>(n.z, mean, deviation), log_normal<>(n.w, mean, deviation));      \
    }
__CUPORT_QUADS(float, )
__CUPORT_QUADS(double, _double)
#undef __CUPORT_QUADS

namespace __cuport {

// Hörmann's transformed rejection with squeeze, for a mean of 10 or more.
template <class _State> __host__ __device__ inline unsigned poisson_by_rejection(_State *state, double mean) {
    double b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b;
    for (;;) {
        double u = next_float(state) - 0.5, v = next_float(state), edge = 0.5 - fabs(u);
        double k = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return unsigned(k);
        if (k < 0 || (edge < 0.013 && v > edge)) continue;
        double hat = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
        if (log(hat) <= k * log(mean) - mean - lgamma(k + 1)) return unsigned(k);
    }
}

// Knuth's product for a small mean, and the normal approximation for a large one.
template <class _State> __host__ __device__ inline unsigned poisson(_State *state, double mean) {
    if (mean > 4000) return unsigned(sqrt(mean) * curand_normal_double(state) + mean + 0.5);
    if (mean >= 64) return poisson_by_rejection(state, mean);
    unsigned count = 0;
    for (float product = expf(float(mean)); (product *= next_float(state)) > 1;) count++;
    return count;
}

} // namespace __cuport

#define __CUPORT_POISSON(State) \
    __CUPORT_RANDOM unsigned curand_poisson(State *state, double mean) { return __cuport::poisson(state, mean); }
__CUPORT_POISSON(curandStateXORWOW)
__CUPORT_POISSON(curandStatePhilox4_32_10)
__CUPORT_POISSON(curandStateMRG32k3a)
#undef __CUPORT_POISSON

__CUPORT_RANDOM uint4 curand_poisson4(curandStatePhilox4_32_10 *state, double mean) {
    if (mean > 4000) {
        double4 n = curand_normal4_double<>(state);
        double deviation = sqrt(mean), middle = mean + 0.5;
        return make_uint4(unsigned(deviation * n.x + middle), unsigned(deviation * n.y + middle),
                          unsigned(deviation * n.z + middle), unsigned(deviation * n.w + middle));
    }
    uint4 counts;
    counts.x = curand_poisson<>(state, mean), counts.y = curand_poisson<>(state, mean);
    counts.z = curand_poisson<>(state, mean), counts.w = curand_poisson<>(state, mean);
    return counts;
}
