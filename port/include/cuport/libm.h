// The device's <math.h> and <cmath>.
//
// The host's <cmath> imports the C names into `std`, and its <math.h> exports the overloads from
// there. Its own overloads stay on the host, since clang finds one for the device already.
#pragma once
#pragma GCC system_header
#include "base.h"

// The C++ overload for float. `takes` is a list of parameters in the type T, and `gives` their
// names.
#define __CUPORT_STD(result, name, takes, gives)                                    \
    namespace std {                                                                 \
    __device__ __CUPORT_INLINE result name takes(float) { return ::name##f gives; } \
    }
#define __CUPORT_X(T) (T x)
#define __CUPORT_XY(T) (T x, T y)
#define __CUPORT_XYZ(T) (T x, T y, T z)
#define __CUPORT_XN(T) (T x, int n)

// Functions that the port lowers by name.
#define __CUPORT_DECLARE(name, takes)                 \
    extern "C" __device__ float name##f takes(float); \
    extern "C" __device__ double name takes(double);
#define __CUPORT_LOWERED(name, takes, gives) \
    __CUPORT_DECLARE(name, takes)            \
    __CUPORT_STD(float, name, takes, gives)
#define __CUPORT_UNARY(name) __CUPORT_LOWERED(name, __CUPORT_X, (x))
#define __CUPORT_BINARY(name) __CUPORT_LOWERED(name, __CUPORT_XY, (x, y))

__CUPORT_UNARY(sqrt)
__CUPORT_UNARY(cbrt)
__CUPORT_UNARY(logb)
__CUPORT_UNARY(floor)
__CUPORT_UNARY(ceil)
__CUPORT_UNARY(trunc)
__CUPORT_UNARY(round)
__CUPORT_UNARY(rint)
__CUPORT_UNARY(nearbyint)
__CUPORT_UNARY(exp)
__CUPORT_UNARY(exp2)
__CUPORT_UNARY(expm1)
__CUPORT_UNARY(log)
__CUPORT_UNARY(log2)
__CUPORT_UNARY(log10)
__CUPORT_UNARY(log1p)
__CUPORT_UNARY(sin)
__CUPORT_UNARY(cos)
__CUPORT_UNARY(tan)
__CUPORT_UNARY(asin)
__CUPORT_UNARY(acos)
__CUPORT_UNARY(atan)
__CUPORT_UNARY(sinh)
__CUPORT_UNARY(cosh)
__CUPORT_UNARY(tanh)
__CUPORT_UNARY(asinh)
__CUPORT_UNARY(acosh)
__CUPORT_UNARY(atanh)
__CUPORT_UNARY(erf)
__CUPORT_UNARY(erfc)
__CUPORT_UNARY(tgamma)
__CUPORT_UNARY(lgamma)
__CUPORT_BINARY(fmod)
__CUPORT_BINARY(remainder)
__CUPORT_BINARY(pow)
__CUPORT_BINARY(hypot)
__CUPORT_BINARY(atan2)
__CUPORT_BINARY(nextafter)
__CUPORT_BINARY(fdim)
__CUPORT_LOWERED(fma, __CUPORT_XYZ, (x, y, z))
__CUPORT_LOWERED(ldexp, __CUPORT_XN, (x, n))
__CUPORT_LOWERED(scalbn, __CUPORT_XN, (x, n))
__CUPORT_DECLARE(exp10, __CUPORT_X)
__CUPORT_DECLARE(fabs, __CUPORT_X)
__CUPORT_DECLARE(fmin, __CUPORT_XY)
__CUPORT_DECLARE(fmax, __CUPORT_XY)
__CUPORT_DECLARE(copysign, __CUPORT_XY)

// These may appear in constant expressions, as the host's may.
namespace std {
#define __CUPORT_CONSTANT __device__ constexpr __CUPORT_INLINE
__CUPORT_CONSTANT float abs(float x) { return __builtin_fabsf(x); }
__CUPORT_CONSTANT double abs(double x) { return __builtin_fabs(x); }
__CUPORT_CONSTANT float fabs(float x) { return __builtin_fabsf(x); }
__CUPORT_CONSTANT float fmin(float x, float y) { return __builtin_fminf(x, y); }
__CUPORT_CONSTANT float fmax(float x, float y) { return __builtin_fmaxf(x, y); }
__CUPORT_CONSTANT float copysign(float x, float y) { return __builtin_copysignf(x, y); }
#define __CUPORT_TEST(name)                                              \
    __CUPORT_CONSTANT bool name(float x) { return __builtin_##name(x); } \
    __CUPORT_CONSTANT bool name(double x) { return __builtin_##name(x); }
__CUPORT_TEST(isnan)
__CUPORT_TEST(isinf)
__CUPORT_TEST(isfinite)
__CUPORT_TEST(signbit)
#undef __CUPORT_TEST
#undef __CUPORT_CONSTANT
} // namespace std

namespace __cuport {

// A whole number as an integer. As on NVIDIA's hardware, NaN gives the highest bit alone.
template <class _Int, class _Real> __device__ __CUPORT_INLINE _Int whole_to(_Real x) {
    return x != x ? _Int(1ull << (8 * sizeof(_Int) - 1)) : _Int(x);
}

} // namespace __cuport

// The rest, for the type T whose functions end in `f`.
#define __CUPORT_DEFINE(T, f)                                                                      \
    __device__ __CUPORT_INLINE T nan##f(const char *) { return __builtin_nan##f(""); }             \
    __device__ __CUPORT_INLINE long lrint##f(T x) { return __cuport::whole_to<long>(rint##f(x)); } \
    __device__ __CUPORT_INLINE long lround##f(T x) {                                               \
        return __cuport::whole_to<long>(round##f(x));                                              \
    }                                                                                              \
    __device__ __CUPORT_INLINE long long llrint##f(T x) { return lrint##f(x); }                    \
    __device__ __CUPORT_INLINE long long llround##f(T x) { return lround##f(x); }                  \
    __device__ __CUPORT_INLINE void sincos##f(T x, T *sine, T *cosine) {                           \
        *sine = sin##f(x);                                                                         \
        *cosine = cos##f(x);                                                                       \
    }                                                                                              \
    __device__ inline T scalbln##f(T x, long n) {                                                  \
        return ldexp##f(x, n < -9999 ? -9999 : n > 9999 ? 9999 : int(n));                          \
    }                                                                                              \
    __device__ inline int ilogb##f(T x) { return x != x ? -__INT_MAX__ - 1 : int(logb##f(x)); }    \
    __device__ inline T frexp##f(T x, int *exponent) {                                             \
        int power = x == 0 || !__builtin_isfinite(x) ? 0 : int(logb##f(x)) + 1;                    \
        *exponent = power;                                                                         \
        return ldexp##f(x, -power);                                                                \
    }                                                                                              \
    __device__ inline T modf##f(T x, T *whole) {                                                   \
        *whole = trunc##f(x);                                                                      \
        return copysign##f(__builtin_isinf(x) ? 0 : x - trunc##f(x), x);                           \
    }                                                                                              \
    /* The quotient's low three bits, which are all that C promises. */                            \
    __device__ inline T remquo##f(T x, T y, int *quotient) {                                       \
        T size = fabs##f(y), last = fmod##f(fabs##f(x), 8 * size);                                 \
        int low = int(rint##f(last / size - remainder##f(last, size) / size)) & 7;                 \
        *quotient = (x < 0) == (y < 0) ? low : -low;                                               \
        return remainder##f(x, y);                                                                 \
    }
extern "C" {
__CUPORT_DEFINE(float, f)
__CUPORT_DEFINE(double, )
}

#define __CUPORT_X_LONG(T) (T x, long n)
#define __CUPORT_X_INT_OUT(T) (T x, int *out)
#define __CUPORT_X_OUT(T) (T x, T *out)
#define __CUPORT_XY_INT_OUT(T) (T x, T y, int *out)
__CUPORT_STD(long, lrint, __CUPORT_X, (x))
__CUPORT_STD(long, lround, __CUPORT_X, (x))
__CUPORT_STD(long long, llrint, __CUPORT_X, (x))
__CUPORT_STD(long long, llround, __CUPORT_X, (x))
__CUPORT_STD(int, ilogb, __CUPORT_X, (x))
__CUPORT_STD(float, scalbln, __CUPORT_X_LONG, (x, n))
__CUPORT_STD(float, frexp, __CUPORT_X_INT_OUT, (x, out))
__CUPORT_STD(float, modf, __CUPORT_X_OUT, (x, out))
__CUPORT_STD(float, remquo, __CUPORT_XY_INT_OUT, (x, y, out))
