// `min` and `max`, for host and device. Of two mixed types, the unsigned or the wider one wins.
#pragma once
#pragma GCC system_header
#include "base.h"

#define __CUPORT_PICK(name, op, sign, T, A, B, kind)                                      \
    __CUPORT_HD_WRAPPER T name(A a, B b) {                                                \
        return __CUPORT_SIDE(__cuport_##op##_##kind(a, b), T(a) sign T(b) ? T(a) : T(b)); \
    }
#define __CUPORT_PAIR(prefix, T, A, B, kind)          \
    __CUPORT_PICK(prefix##min, min, <, T, A, B, kind) \
    __CUPORT_PICK(prefix##max, max, >, T, A, B, kind)
#define __CUPORT_SIZE(S, U, bits)     \
    __CUPORT_PAIR(, S, S, S, i##bits) \
    __CUPORT_PAIR(, U, U, U, u##bits) \
    __CUPORT_PAIR(, U, S, U, u##bits) \
    __CUPORT_PAIR(, U, U, S, u##bits)
__CUPORT_SIZE(int, unsigned, 32)
__CUPORT_SIZE(long, size_t, 64)
__CUPORT_SIZE(__cuport::i64, __cuport::u64, 64)
__CUPORT_PAIR(u, unsigned, unsigned, unsigned, u32)
__CUPORT_PAIR(ll, __cuport::i64, __cuport::i64, __cuport::i64, i64)
__CUPORT_PAIR(ull, __cuport::u64, __cuport::u64, __cuport::u64, u64)
#undef __CUPORT_SIZE
#undef __CUPORT_PAIR
#undef __CUPORT_PICK

#define __CUPORT_PAIR(T, A, B, f)                                       \
    __CUPORT_HD_WRAPPER T min(A a, B b) { return fmin##f(T(a), T(b)); } \
    __CUPORT_HD_WRAPPER T max(A a, B b) { return fmax##f(T(a), T(b)); }
__CUPORT_PAIR(float, float, float, f)
__CUPORT_PAIR(double, double, double, )
__CUPORT_PAIR(double, float, double, )
__CUPORT_PAIR(double, double, float, )
#undef __CUPORT_PAIR
