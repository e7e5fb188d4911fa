// The simpler functions that CUDA adds to <math.h>, and the fast intrinsics.
#pragma once
#pragma GCC system_header
#include "base.h"

namespace __cuport {

// sin(pi (x + half_turns / 2)) on the host. The reduction is exact, so that zeros are zeros.
inline double turned_sine(double x, int half_turns) {
    if (!std::isfinite(x)) return x - x;
    double within = std::fmod(x, 2), nearest = std::rint(2 * within);
    int quadrant = (int(nearest) + half_turns) & 3;
    long double angle = 3.14159265358979323846264338327950288L * (within - nearest / 2);
    if (angle == 0 && quadrant % 2 == 0) return half_turns ? 0 : std::copysign(0.0, x);
    double size = double(quadrant % 2 ? std::cos(angle) : std::sin(angle));
    return quadrant < 2 ? size : -size;
}

// The length of a vector, or its reciprocal. Scaling by a power of two keeps the squares in range.
template <class _Real>
__device__ inline _Real vector_length(int count, const _Real *parts, bool reciprocal) {
    _Real largest = 0, sum = 0;
    for (int i = 0; i < count; i++) largest = fmax(largest, fabs(parts[i]));
    if (isinf(largest)) return reciprocal ? 0 : largest;
    int power = largest == 0 ? 0 : int(logb(largest));
    for (int i = 0; i < count; i++) {
        _Real part = ldexp(parts[i], -power);
        sum = fma(part, part, sum);
    }
    return reciprocal ? ldexp(1 / sqrt(sum), -power) : ldexp(sqrt(sum), power);
}

} // namespace __cuport

#define __CUPORT_EXTRAS(T, f)                                                              \
    __CUPORT_HD_WRAPPER T rsqrt##f(T x) {                                                  \
        return __CUPORT_SIDE(__cuport_rsqrt##f(x), T(1 / sqrt(double(x))));                \
    }                                                                                      \
    __CUPORT_HD_WRAPPER T sinpi##f(T x) {                                                  \
        return __CUPORT_SIDE(__cuport_sinpi##f(x), T(__cuport::turned_sine(x, 0)));        \
    }                                                                                      \
    __CUPORT_HD_WRAPPER T cospi##f(T x) {                                                  \
        return __CUPORT_SIDE(__cuport_cospi##f(x), T(__cuport::turned_sine(x, 1)));        \
    }                                                                                      \
    __CUPORT_HD_WRAPPER void sincospi##f(T x, T *sine, T *cosine) {                        \
        *sine = sinpi##f<>(x);                                                             \
        *cosine = cospi##f<>(x);                                                           \
    }                                                                                      \
    __CUPORT_HD_FUNCTION T rcbrt##f(T x) {                                                 \
        T root = 1 / cbrt(x);                                                              \
        if (root == 0 || !isfinite(root)) return root;                                     \
        /* One step of Newton's method, with the residual 1 - x root^3 carried exactly. */ \
        T once = x * root, once_low = fma(x, root, -once);                                 \
        T twice = once * root, twice_low = fma(once_low, root, fma(once, root, -twice));   \
        return fma(root, fma(-twice_low, root, fma(-twice, root, T(1))) / 3, root);        \
    }                                                                                      \
    __CUPORT_WRAPPER T norm##f(int count, const T *parts) {                                \
        return __cuport::vector_length(count, parts, false);                               \
    }                                                                                      \
    __CUPORT_WRAPPER T rnorm##f(int count, const T *parts) {                               \
        return __cuport::vector_length(count, parts, true);                                \
    }                                                                                      \
    __CUPORT_LENGTH(T, rhypot##f, true, (T a, T b), a, b)                                  \
    __CUPORT_LENGTH(T, norm3d##f, false, (T a, T b, T c), a, b, c)                         \
    __CUPORT_LENGTH(T, rnorm3d##f, true, (T a, T b, T c), a, b, c)                         \
    __CUPORT_LENGTH(T, norm4d##f, false, (T a, T b, T c, T d), a, b, c, d)                 \
    __CUPORT_LENGTH(T, rnorm4d##f, true, (T a, T b, T c, T d), a, b, c, d)                 \
    __CUPORT_WRAPPER int __isnan##f(T x) { return __builtin_isnan(x); }                    \
    __CUPORT_WRAPPER int __isinf##f(T x) { return __builtin_isinf(x); }                    \
    __CUPORT_WRAPPER int __finite##f(T x) { return __builtin_isfinite(x); }                \
    __CUPORT_WRAPPER int __signbit##f(T x) { return __builtin_signbit(x); }
#define __CUPORT_LENGTH(T, name, reciprocal, parameters, ...)                        \
    __CUPORT_FUNCTION T name parameters {                                            \
        T parts[] = {__VA_ARGS__};                                                   \
        return __cuport::vector_length(sizeof parts / sizeof(T), parts, reciprocal); \
    }
__CUPORT_EXTRAS(float, f)
__CUPORT_EXTRAS(double, )
#undef __CUPORT_LENGTH
#undef __CUPORT_EXTRAS

__CUPORT_HD_WRAPPER float rsqrt(float x) { return rsqrtf<>(x); }
__CUPORT_HD_WRAPPER float rcbrt(float x) { return rcbrtf<>(x); }
__CUPORT_HD_WRAPPER float sinpi(float x) { return sinpif<>(x); }
__CUPORT_HD_WRAPPER float cospi(float x) { return cospif<>(x); }
__CUPORT_HD_WRAPPER float exp10(float x) { return exp10f(x); }
__CUPORT_HD_WRAPPER void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
__CUPORT_HD_WRAPPER void sincospi(float x, float *sine, float *cosine) {
    sincospif<>(x, sine, cosine);
}
__CUPORT_WRAPPER float fdividef(float x, float y) { return x / y; }
__CUPORT_WRAPPER double fdivide(double x, double y) { return x / y; }

// OpenCL's native functions have no stated accuracy, and on some devices keep only 12 bits. That
// is far outside CUDA's bounds for these, so only NVIDIA's hardware takes its quick way.
#define __CUPORT_FAST(name)                                                    \
    __CUPORT_WRAPPER float __##name##f(float x) {                              \
        return __cuport_nvidia() ? __cuport_fast_##name##_f32(x) : name##f(x); \
    }
__CUPORT_FAST(exp)
__CUPORT_FAST(exp2)
__CUPORT_FAST(exp10)
__CUPORT_FAST(log)
__CUPORT_FAST(log2)
__CUPORT_FAST(log10)
__CUPORT_FAST(sin)
__CUPORT_FAST(cos)
__CUPORT_FAST(tan)
#undef __CUPORT_FAST
__CUPORT_WRAPPER float __powf(float x, float y) {
    return __cuport_nvidia() ? __cuport_fast_pow_f32(x, y) : exp2f(y * log2f(x));
}
__CUPORT_WRAPPER float __fdividef(float x, float y) {
    return __cuport_nvidia() ? __cuport_fast_divide_f32(x, y) : x / y;
}
__CUPORT_WRAPPER void __sincosf(float x, float *sine, float *cosine) {
    *sine = __sinf<>(x);
    *cosine = __cosf<>(x);
}
__CUPORT_WRAPPER float __tanhf(float x) { return tanhf(x); }
__CUPORT_WRAPPER float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
