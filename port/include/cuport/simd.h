// Arithmetic on the bytes or halves of a word, and the DPX functions.
#pragma once
#pragma GCC system_header
#include "min_max.h"

// `value` is an expression in x and y, the lanes of a and b as ints, and in `least` and `most`, the
// limits of a lane. `combine` puts it into `result`.
#define __CUPORT_LANES(kind, name, Lane, combine, value)                                 \
    kind unsigned name(unsigned a, unsigned b) {                                         \
        const int bits = 8 * sizeof(Lane), all = (1 << bits) - 1;                        \
        constexpr int most = std::is_signed<Lane>() ? all / 2 : all, least = most - all; \
        unsigned result = 0;                                                             \
        _Pragma("unroll") for (int at = 0; at < 32; at += bits) {                        \
            int x = (Lane)(a >> at), y = (Lane)(b >> at);                                \
            combine(value);                                                              \
        }                                                                                \
        return result;                                                                   \
    }
#define __CUPORT_PLACE(value) result |= unsigned((value) & all) << at
#define __CUPORT_TOTAL(value) result += (value)
#define __CUPORT_CLAMP(value) max<>(least, min<>(value, most))
#define __CUPORT_SIMD(name, sign, combine, value)                               \
    __CUPORT_LANES(__CUPORT_FUNCTION, __v##name##2, sign short, combine, value) \
    __CUPORT_LANES(__CUPORT_FUNCTION, __v##name##4, sign char, combine, value)
#define __CUPORT_BOTH_SIGNS(name, suffix, combine, value)  \
    __CUPORT_SIMD(name##s##suffix, signed, combine, value) \
    __CUPORT_SIMD(name##u##suffix, unsigned, combine, value)
#define __CUPORT_ORDER(name, op)                                \
    __CUPORT_BOTH_SIGNS(cmp##name, , __CUPORT_PLACE, -(x op y)) \
    __CUPORT_BOTH_SIGNS(set##name, , __CUPORT_PLACE, x op y)

__CUPORT_SIMD(add, unsigned, __CUPORT_PLACE, x + y)
__CUPORT_SIMD(sub, unsigned, __CUPORT_PLACE, x - y)
__CUPORT_SIMD(haddu, unsigned, __CUPORT_PLACE, (x + y) >> 1)
__CUPORT_SIMD(cmpeq, unsigned, __CUPORT_PLACE, -(x == y))
__CUPORT_SIMD(cmpne, unsigned, __CUPORT_PLACE, -(x != y))
__CUPORT_SIMD(seteq, unsigned, __CUPORT_PLACE, x == y)
__CUPORT_SIMD(setne, unsigned, __CUPORT_PLACE, x != y)
__CUPORT_ORDER(lt, <)
__CUPORT_ORDER(le, <=)
__CUPORT_ORDER(gt, >)
__CUPORT_ORDER(ge, >=)
__CUPORT_BOTH_SIGNS(add, s, __CUPORT_PLACE, __CUPORT_CLAMP(x + y))
__CUPORT_BOTH_SIGNS(sub, s, __CUPORT_PLACE, __CUPORT_CLAMP(x - y))
__CUPORT_BOTH_SIGNS(avg, , __CUPORT_PLACE, (x + y + (x + y >= 0)) >> 1)
__CUPORT_BOTH_SIGNS(min, , __CUPORT_PLACE, min<>(x, y))
__CUPORT_BOTH_SIGNS(max, , __CUPORT_PLACE, max<>(x, y))
__CUPORT_BOTH_SIGNS(absdiff, , __CUPORT_PLACE, abs(x - y))
__CUPORT_BOTH_SIGNS(sad, , __CUPORT_TOTAL, abs(x - y))

#define __CUPORT_ONE_OPERAND(count)                                                            \
    __CUPORT_WRAPPER unsigned __vneg##count(unsigned a) { return __vsub##count<>(0, a); }      \
    __CUPORT_WRAPPER unsigned __vnegss##count(unsigned a) { return __vsubss##count<>(0, a); }  \
    __CUPORT_WRAPPER unsigned __vabs##count(unsigned a) { return __vabsdiffs##count<>(a, 0); } \
    __CUPORT_WRAPPER unsigned __vabsss##count(unsigned a) {                                    \
        return __vmaxs##count<>(a, __vnegss##count<>(a));                                      \
    }
__CUPORT_ONE_OPERAND(2)
__CUPORT_ONE_OPERAND(4)

namespace __cuport {
#define __CUPORT_HALVES(name, Lane, value) \
    __CUPORT_LANES(__CUPORT_HD_FUNCTION, name, Lane, __CUPORT_PLACE, value)
__CUPORT_HALVES(add_halves, short, x + y)
__CUPORT_HALVES(min_signed_halves, short, min<>(x, y))
__CUPORT_HALVES(max_signed_halves, short, max<>(x, y))
__CUPORT_HALVES(min_halves, unsigned short, min<>(x, y))
__CUPORT_HALVES(max_halves, unsigned short, max<>(x, y))
#undef __CUPORT_HALVES
__CUPORT_HD_WRAPPER unsigned add_words(unsigned a, unsigned b) { return a + b; }
} // namespace __cuport

// `pick` is the minimum or maximum in the type, and `add` its wrapping sum.
#define __CUPORT_DPX(op, type, T, pick, add)                                                 \
    __CUPORT_HD_FUNCTION T __vi##op##3_##type(T a, T b, T c) { return pick(pick(a, b), c); } \
    __CUPORT_HD_FUNCTION T __viadd##op##_##type(T a, T b, T c) {                             \
        return pick(T(__cuport::add(a, b)), c);                                              \
    }
#define __CUPORT_RELU(op, type, T, pick, greater)                                                \
    __CUPORT_HD_FUNCTION T __vi##op##_##type##_relu(T a, T b) { return greater(pick(a, b), 0); } \
    __CUPORT_HD_FUNCTION T __vi##op##3_##type##_relu(T a, T b, T c) {                            \
        return greater(__vi##op##3_##type<>(a, b, c), 0);                                        \
    }                                                                                            \
    __CUPORT_HD_FUNCTION T __viadd##op##_##type##_relu(T a, T b, T c) {                          \
        return greater(__viadd##op##_##type<>(a, b, c), 0);                                      \
    }
#define __CUPORT_WORDS(op, type, T)                                    \
    __CUPORT_DPX(op, type, T, op<>, add_words)                         \
    __CUPORT_HD_FUNCTION T __vib##op##_##type(T a, T b, bool *first) { \
        *first = op<>(a, b) == a;                                      \
        return op<>(a, b);                                             \
    }
#define __CUPORT_PAIRS(op, type, pick)                                                   \
    __CUPORT_DPX(op, type, unsigned, pick, add_halves)                                   \
    __CUPORT_HD_FUNCTION unsigned __vib##op##_##type(unsigned a, unsigned b, bool *high, \
                                                     bool *low) {                        \
        unsigned picked = pick(a, b);                                                    \
        *high = (picked ^ a) >> 16 == 0;                                                 \
        *low = (picked ^ a) << 16 == 0;                                                  \
        return picked;                                                                   \
    }
#define __CUPORT_ALL_TYPES(op)                              \
    __CUPORT_WORDS(op, s32, int)                            \
    __CUPORT_WORDS(op, u32, unsigned)                       \
    __CUPORT_PAIRS(op, s16x2, __cuport::op##_signed_halves) \
    __CUPORT_PAIRS(op, u16x2, __cuport::op##_halves)        \
    __CUPORT_RELU(op, s32, int, op<>, max<>)                \
    __CUPORT_RELU(op, s16x2, unsigned, __cuport::op##_signed_halves, __cuport::max_signed_halves)
__CUPORT_ALL_TYPES(min)
__CUPORT_ALL_TYPES(max)
