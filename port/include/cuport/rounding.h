// Arithmetic with a stated rounding, which never fuses with its neighbours.
//
// OpenCL rounds only to nearest. So the portable forms take that result, find exactly on which side
// of it the true one lies, and step to the next number if the rounding calls for it.
#pragma once
#pragma GCC system_header
#include "casts.h"

namespace __cuport {

template <class _Real> __device__ inline int sign_of(_Real x) { return (x > 0) - (x < 0); }

// Makes `large` the rounded sum of the two, and `small` the error of that sum.
template <class _Real> __device__ inline void add_exactly(_Real &large, _Real &small) {
#pragma clang fp contract(off)
    _Real sum = large + small;
    small = fabs(large) >= fabs(small) ? small - (sum - large) : large - (sum - small);
    large = sum;
}

// The sign of a * b + c - near, for finite a, b and c, where `near` is close to a * b + c.
template <class _Real> __device__ inline int excess(_Real a, _Real b, _Real c, _Real near) {
#pragma clang fp contract(off)
    if (isinf(near)) return -sign_of(near);
    if (near == c) return sign_of(a) * sign_of(b);
    if (a == 0 || b == 0) return c > near ? 1 : -1;
    // With the product scaled to about 1, nothing below leaves the range. A tiny c only breaks
    // ties.
    int power_a, power_b;
    a = frexp(a, &power_a), b = frexp(b, &power_b);
    _Real tiny = _Real(sizeof(_Real) == 4 ? 1e-18 : 1e-60), added = ldexp(c, -power_a - power_b);
    if (c != 0 && fabs(added) < tiny) added = copysign(tiny, c);
    // Four terms, made into an equal sum of terms that grow and do not overlap.
    _Real product = a * b;
    _Real terms[4] = {fma(a, b, -product), product, added, -ldexp(near, -power_a - power_b)};
    for (int next = 2; next < 4; next++) {
        for (int i = 0; i < next; i++) add_exactly(terms[next], terms[i]);
    }
    int sign = 0;
    for (int i = 0; i < 4; i++) sign = terms[i] != 0 ? sign_of(terms[i]) : sign;
    return sign;
}

// `side` is the sign of the true result less `near`.
template <class _Real> __device__ inline _Real redirect(_Real near, int side, rounding mode) {
    int wanted = mode == upward ? 1 : mode == downward ? -1 : -sign_of(near);
    return side != 0 && side == wanted ? nextafter(near, side * _Real(INFINITY)) : near;
}

template <class _Real>
__device__ inline _Real directed_fma(_Real a, _Real b, _Real c, rounding mode) {
    _Real near = fma(a, b, c);
    if (!isfinite(a) || !isfinite(b) || !isfinite(c)) return near;
    int side = excess(a, b, c, near);
    // Terms that cancel give -0 when rounding down.
    if (side == 0 && near == 0 && mode == downward) return -fma(-a, b, -c);
    return redirect(near, side, mode);
}

template <class _Real> __device__ inline _Real directed_add(_Real a, _Real b, rounding mode) {
    _Real near = a, error = b;
    add_exactly(near, error);
    if (!isfinite(a) || !isfinite(b)) return near;
    if (near == 0 && mode == downward) return signbit(a) || signbit(b) ? -_Real(0) : _Real(0);
    return redirect(near, sign_of(isinf(near) ? -near : error), mode);
}

template <class _Real> __device__ inline _Real directed_mul(_Real a, _Real b, rounding mode) {
#pragma clang fp contract(off)
    _Real near = a * b;
    if (!isfinite(a) || !isfinite(b)) return near;
    return redirect(near, excess(a, b, _Real(0), near), mode);
}

template <class _Real> __device__ inline _Real directed_div(_Real a, _Real b, rounding mode) {
    _Real near = a / b;
    if (!isfinite(a) || !isfinite(b) || b == 0) return near;
    return redirect(near, isinf(near) ? -sign_of(near) : -excess(near, b, _Real(0), a) * sign_of(b),
                    mode);
}

template <class _Real> __device__ inline _Real directed_sqrt(_Real a, rounding mode) {
    _Real near = sqrt(a);
    return isfinite(near) ? redirect(near, -excess(near, near, _Real(0), a), mode) : near;
}

} // namespace __cuport

// `op` is the PTX instruction, and the rest are its inputs.
#define __CUPORT_ROUNDED(T, reg, name, parameters, portable, op, ...)              \
    __CUPORT_FUNCTION T name parameters {                                          \
        _Pragma("clang fp contract(off)") if (!__cuport_nvidia()) return portable; \
        T got;                                                                     \
        asm("/*native*/ " op ";" : "=" reg(got) : __VA_ARGS__);                    \
        return got;                                                                \
    }
#define __CUPORT_BY_rn(nearest, directed) nearest
#define __CUPORT_BY_rz(nearest, directed) directed
#define __CUPORT_BY_ru(nearest, directed) directed
#define __CUPORT_BY_rd(nearest, directed) directed
#define __CUPORT_OPERATOR(suffix, mode, T, letter, type, reg, op, sign)                   \
    __CUPORT_ROUNDED(T, reg, __##letter##op##_##suffix, (T a, T b),                       \
                     __CUPORT_BY_##suffix(a sign b, __cuport::directed_##op(a, b, mode)), \
                     #op __CUPORT_PTX_##suffix type " %0, %1, %2", reg(a), reg(b))
#define __CUPORT_ARITHMETIC(suffix, mode, T, letter, fused, type, reg)                          \
    __CUPORT_OPERATOR(suffix, mode, T, letter, type, reg, add, +)                               \
    __CUPORT_OPERATOR(suffix, mode, T, letter, type, reg, mul, *)                               \
    __CUPORT_OPERATOR(suffix, mode, T, letter, type, reg, div, /)                               \
    __CUPORT_WRAPPER T __##letter##sub_##suffix(T a, T b) {                                     \
        return __##letter##add_##suffix<>(a, -b);                                               \
    }                                                                                           \
    __CUPORT_ROUNDED(T, reg, __##letter##rcp_##suffix, (T a),                                   \
                     __CUPORT_BY_##suffix(1 / a, __cuport::directed_div(T(1), a, mode)),        \
                     "rcp" __CUPORT_PTX_##suffix type " %0, %1", reg(a))                        \
    __CUPORT_ROUNDED(T, reg, __##letter##sqrt_##suffix, (T a),                                  \
                     __CUPORT_BY_##suffix(sqrt(a), __cuport::directed_sqrt(a, mode)),           \
                     "sqrt" __CUPORT_PTX_##suffix type " %0, %1", reg(a))                       \
    __CUPORT_ROUNDED(T, reg, fused##_##suffix, (T a, T b, T c),                                 \
                     __CUPORT_BY_##suffix(fma(a, b, c), __cuport::directed_fma(a, b, c, mode)), \
                     "fma" __CUPORT_PTX_##suffix type " %0, %1, %2, %3", reg(a), reg(b), reg(c))
__CUPORT_ROUNDINGS(__CUPORT_ARITHMETIC, float, f, __fmaf, ".f32", "f")
__CUPORT_ROUNDINGS(__CUPORT_ARITHMETIC, double, d, __fma, ".f64", "d")

#define __CUPORT_IEEE(suffix, mode, ...)                                     \
    __CUPORT_WRAPPER float __fmaf_ieee_##suffix(float a, float b, float c) { \
        return __fmaf_##suffix<>(a, b, c);                                   \
    }
__CUPORT_ROUNDINGS(__CUPORT_IEEE, )
#undef __CUPORT_IEEE
#undef __CUPORT_ARITHMETIC
#undef __CUPORT_OPERATOR
#undef __CUPORT_ROUNDED

// One step of Newton's method, with an exact residual, gives the nearest float.
__CUPORT_FUNCTION float __frsqrt_rn(float x) {
#pragma clang fp contract(off)
    if (!(x > 0) || isinf(x)) return __cuport_rsqrtf(x);
    int half_power = int(logbf(x)) >> 1;
    x = ldexpf(x, -2 * half_power);
    float root = 1 / sqrtf(x), once = x * root;
    float residual = fmaf(-fmaf(x, root, -once), root, fmaf(-once, root, 1.0f));
    return ldexpf(fmaf(fmaf(residual, 0.375f, 0.5f), root * residual, root), -half_power);
}
