// Arithmetic on a 16-bit float and its pair. It follows narrow_types.h, and also reads:
//
//   __CUPORT_ONE, __CUPORT_INFINITY             the bits of those numbers
//   __CUPORT_PTX                                the format's name in PTX
//   __CUPORT_NATIVE                             the first architecture that adds in the format
//   __CUPORT_OPERATORS, __CUPORT_OPERATORS2     1 if the type and the pair have operators
//
// A float has more than twice the digits, so a sum, product, quotient or root in it rounds rightly.
#pragma GCC system_header

// Returns the result of an instruction, where the GPU is of architecture `from` or later.
#ifdef __CUDA_ARCH__
#define __CUPORT_TRY_ONE(from, op, operands, ...)                                           \
    if (__cuport_nvidia(from)) {                                                            \
        unsigned short got;                                                                 \
        asm("/*native*/ " op __CUPORT_PTX " %0, " operands ";" : "=h"(got) : __VA_ARGS__);  \
        return __CUPORT_OF_BITS(got);                                                       \
    }
#define __CUPORT_TRY_TWO(from, op, operands, ...)                                            \
    if (__cuport_nvidia(from)) {                                                             \
        unsigned got;                                                                        \
        asm("/*native*/ " op __CUPORT_PTX "x2 %0, " operands ";" : "=r"(got) : __VA_ARGS__); \
        return __cuport::__CUPORT_NAME(, 2_of)(got);                                         \
    }
#else
#define __CUPORT_TRY_ONE(...)
#define __CUPORT_TRY_TWO(...)
#endif
#define __CUPORT_WORD(pair) "r"(__cuport::word_of(pair))
#define __CUPORT_HALVES "h"(a.__x), "h"(b.__x)
#define __CUPORT_WORDS __CUPORT_WORD(a), __CUPORT_WORD(b)

// The form for pairs of a function of one, two or three numbers.
#define __CUPORT_PAIRED_1(kind, name, one) \
    kind __CUPORT_H2 name(__CUPORT_H2 a) { return __CUPORT_H2(one<>(a.x), one<>(a.y)); }
#define __CUPORT_PAIRED_2(name, one)                                      \
    __CUPORT_HD_FUNCTION __CUPORT_H2 name(__CUPORT_H2 a, __CUPORT_H2 b) { \
        return __CUPORT_H2(one<>(a.x, b.x), one<>(a.y, b.y));             \
    }
#define __CUPORT_PAIRED_3(name, one)                                                  \
    __CUPORT_FUNCTION __CUPORT_H2 name(__CUPORT_H2 a, __CUPORT_H2 b, __CUPORT_H2 c) { \
        return __CUPORT_H2(one<>(a.x, b.x, c.x), one<>(a.y, b.y, c.y));               \
    }

__CUPORT_HD_WRAPPER bool __hisnan(__CUPORT_H a) { return (a.__x & 0x7fff) > __CUPORT_INFINITY; }
__CUPORT_HD_FUNCTION int __hisinf(__CUPORT_H a) {
    return (a.__x & 0x7fff) != __CUPORT_INFINITY ? 0 : a.__x >> 15 ? -1 : 1;
}
__CUPORT_HD_FUNCTION __CUPORT_H __hneg(__CUPORT_H a) {
    return __CUPORT_OF_BITS(__hisnan<>(a) ? 0x7fff : a.__x ^ 0x8000);
}
__CUPORT_HD_FUNCTION __CUPORT_H __habs(__CUPORT_H a) {
    return __CUPORT_OF_BITS(__hisnan<>(a) ? 0x7fff : a.__x & 0x7fff);
}
__CUPORT_PAIRED_1(__CUPORT_HD_FUNCTION, __hneg2, __hneg)
__CUPORT_PAIRED_1(__CUPORT_HD_FUNCTION, __habs2, __habs)

namespace __cuport {
// Limits a number to between 0 and 1. NaN gives 0.
__CUPORT_HD_FUNCTION __CUPORT_H within_unit(__CUPORT_H a) {
    return __CUPORT_OF_BITS(a.__x > __CUPORT_INFINITY ? 0
                            : a.__x > __CUPORT_ONE    ? __CUPORT_ONE
                                                      : a.__x);
}
} // namespace __cuport

// Without `.rn`, NVIDIA's compilers may fuse a product with a sum, as they do for nvcc.
#define __CUPORT_BASIC(op, suffix, rounding, sign)                                      \
    __CUPORT_HD_FUNCTION __CUPORT_H __h##op##suffix(__CUPORT_H a, __CUPORT_H b) {       \
        __CUPORT_TRY_ONE(__CUPORT_NATIVE, #op rounding, "%1, %2", __CUPORT_HALVES)      \
        return __CUPORT_NARROW(__CUPORT_WIDEN(a) sign __CUPORT_WIDEN(b));               \
    }                                                                                   \
    __CUPORT_HD_FUNCTION __CUPORT_H2 __h##op##2##suffix(__CUPORT_H2 a, __CUPORT_H2 b) { \
        __CUPORT_TRY_TWO(__CUPORT_NATIVE, #op rounding, "%1, %2", __CUPORT_WORDS)       \
        return __CUPORT_H2(__h##op##suffix<>(a.x, b.x), __h##op##suffix<>(a.y, b.y));   \
    }
#define __CUPORT_FORMS(op, sign)                                                \
    __CUPORT_BASIC(op, , "", sign)                                              \
    __CUPORT_BASIC(op, _rn, ".rn", sign)                                        \
    __CUPORT_HD_FUNCTION __CUPORT_H __h##op##_sat(__CUPORT_H a, __CUPORT_H b) { \
        return __cuport::within_unit(__h##op<>(a, b));                          \
    }                                                                           \
    __CUPORT_PAIRED_2(__h##op##2_sat, __h##op##_sat)
__CUPORT_FORMS(add, +)
__CUPORT_FORMS(sub, -)
__CUPORT_FORMS(mul, *)
#undef __CUPORT_FORMS
#undef __CUPORT_BASIC

__CUPORT_HD_FUNCTION __CUPORT_H __hdiv(__CUPORT_H a, __CUPORT_H b) {
    return __CUPORT_NARROW(__CUPORT_WIDEN(a) / __CUPORT_WIDEN(b));
}
__CUPORT_PAIRED_2(__h2div, __hdiv)

// A NaN loses, or in the _nan forms wins. Equal numbers differ at most in the sign of zero.
#define __CUPORT_EXTREME(op, sign, zeros)                                                    \
    __CUPORT_HD_FUNCTION __CUPORT_H __h##op(__CUPORT_H a, __CUPORT_H b) {                    \
        __CUPORT_TRY_ONE(80, #op, "%1, %2", __CUPORT_HALVES)                                 \
        float x = __CUPORT_WIDEN(a), y = __CUPORT_WIDEN(b);                                  \
        unsigned short kept = x != x ? (y != y ? 0x7fff : b.__x) : y sign x ? b.__x : a.__x; \
        return __CUPORT_OF_BITS(x == y ? a.__x zeros b.__x : kept);                          \
    }                                                                                        \
    __CUPORT_HD_FUNCTION __CUPORT_H __h##op##_nan(__CUPORT_H a, __CUPORT_H b) {              \
        return __hisnan<>(a) || __hisnan<>(b) ? __CUPORT_OF_BITS(0x7fff) : __h##op<>(a, b);  \
    }                                                                                        \
    __CUPORT_HD_FUNCTION __CUPORT_H2 __h##op##2(__CUPORT_H2 a, __CUPORT_H2 b) {              \
        __CUPORT_TRY_TWO(80, #op, "%1, %2", __CUPORT_WORDS)                                  \
        return __CUPORT_H2(__h##op<>(a.x, b.x), __h##op<>(a.y, b.y));                        \
    }                                                                                        \
    __CUPORT_PAIRED_2(__h##op##2_nan, __h##op##_nan)
__CUPORT_EXTREME(min, <, |)
__CUPORT_EXTREME(max, >, &)
#undef __CUPORT_EXTREME

// `holds` is a condition on the floats x and y.
#define __CUPORT_TRUTH(holds) __CUPORT_OF_BITS(holds ? __CUPORT_ONE : 0)
#define __CUPORT_COMPARE(op, holds)                                                           \
    __CUPORT_HD_WRAPPER bool __h##op(__CUPORT_H a, __CUPORT_H b) {                            \
        float x = __CUPORT_WIDEN(a), y = __CUPORT_WIDEN(b);                                   \
        return holds;                                                                         \
    }                                                                                         \
    __CUPORT_HD_FUNCTION bool __hb##op##2(__CUPORT_H2 a, __CUPORT_H2 b) {                     \
        return __h##op<>(a.x, b.x) && __h##op<>(a.y, b.y);                                    \
    }                                                                                         \
    __CUPORT_HD_FUNCTION unsigned __h##op##2_mask(__CUPORT_H2 a, __CUPORT_H2 b) {             \
        return (__h##op<>(a.x, b.x) ? 0xffffu : 0) | (__h##op<>(a.y, b.y) ? 0xffff0000u : 0); \
    }                                                                                         \
    __CUPORT_HD_FUNCTION __CUPORT_H2 __h##op##2(__CUPORT_H2 a, __CUPORT_H2 b) {               \
        return __CUPORT_H2(__CUPORT_TRUTH(__h##op<>(a.x, b.x)),                               \
                           __CUPORT_TRUTH(__h##op<>(a.y, b.y)));                              \
    }
__CUPORT_COMPARE(eq, x == y)
__CUPORT_COMPARE(equ, !(x < y || x > y))
__CUPORT_COMPARE(ne, x < y || x > y)
__CUPORT_COMPARE(neu, x != y)
__CUPORT_COMPARE(lt, x < y)
__CUPORT_COMPARE(ltu, !(x >= y))
__CUPORT_COMPARE(le, x <= y)
__CUPORT_COMPARE(leu, !(x > y))
__CUPORT_COMPARE(gt, x > y)
__CUPORT_COMPARE(gtu, !(x <= y))
__CUPORT_COMPARE(ge, x >= y)
__CUPORT_COMPARE(geu, !(x < y))
__CUPORT_HD_FUNCTION __CUPORT_H2 __hisnan2(__CUPORT_H2 a) { return __hneu2<>(a, a); }
#undef __CUPORT_COMPARE
#undef __CUPORT_TRUTH

#define __CUPORT_ASSIGNING(T, sign, function)                                                \
    __CUPORT_HD_WRAPPER T operator sign(const T &a, const T &b) { return function<>(a, b); } \
    __CUPORT_HD_WRAPPER T &operator sign##=(T &a, const T &b) { return a = function<>(a, b); }
#define __CUPORT_STEP(T, sign, function, one)                                     \
    __CUPORT_HD_WRAPPER T &operator sign(T &a) { return a = function<>(a, one); } \
    __CUPORT_HD_WRAPPER T operator sign(T &a, int) {                              \
        T old = a;                                                                \
        a = function<>(a, one);                                                   \
        return old;                                                               \
    }
#define __CUPORT_RELATION(T, sign, function) \
    __CUPORT_HD_WRAPPER bool operator sign(const T &a, const T &b) { return function<>(a, b); }
#define __CUPORT_ALL_OPERATORS(T, b, two, divide, one)        \
    __CUPORT_ASSIGNING(T, +, __hadd##two)                     \
    __CUPORT_ASSIGNING(T, -, __hsub##two)                     \
    __CUPORT_ASSIGNING(T, *, __hmul##two)                     \
    __CUPORT_ASSIGNING(T, /, divide)                          \
    __CUPORT_STEP(T, ++, __hadd##two, one)                    \
    __CUPORT_STEP(T, --, __hsub##two, one)                    \
    __CUPORT_RELATION(T, ==, __h##b##eq##two)                 \
    __CUPORT_RELATION(T, !=, __h##b##neu##two)                \
    __CUPORT_RELATION(T, <, __h##b##lt##two)                  \
    __CUPORT_RELATION(T, <=, __h##b##le##two)                 \
    __CUPORT_RELATION(T, >, __h##b##gt##two)                  \
    __CUPORT_RELATION(T, >=, __h##b##ge##two)                 \
    __CUPORT_HD_WRAPPER T operator+(const T &a) { return a; } \
    __CUPORT_HD_WRAPPER T operator-(const T &a) { return __hneg##two<>(a); }
#if __CUPORT_OPERATORS
__CUPORT_ALL_OPERATORS(__CUPORT_H, , , __hdiv, __CUPORT_OF_BITS(__CUPORT_ONE))
#endif
#if __CUPORT_OPERATORS2
__CUPORT_ALL_OPERATORS(__CUPORT_H2, b, 2, __h2div,
                       __cuport::__CUPORT_NAME(, 2_of)(0x10001u * __CUPORT_ONE))
#endif
#undef __CUPORT_ALL_OPERATORS
#undef __CUPORT_RELATION
#undef __CUPORT_STEP
#undef __CUPORT_ASSIGNING

#ifdef __CUDA__

__CUPORT_FUNCTION __CUPORT_H __hfma(__CUPORT_H a, __CUPORT_H b, __CUPORT_H c) {
    __CUPORT_TRY_ONE(__CUPORT_NATIVE, "fma.rn", "%1, %2, %3", __CUPORT_HALVES, "h"(c.__x))
    return __CUPORT_NARROW(
        __cuport::sticky_fma(__CUPORT_WIDEN(a), __CUPORT_WIDEN(b), __CUPORT_WIDEN(c)));
}
__CUPORT_FUNCTION __CUPORT_H2 __hfma2(__CUPORT_H2 a, __CUPORT_H2 b, __CUPORT_H2 c) {
    __CUPORT_TRY_TWO(__CUPORT_NATIVE, "fma.rn", "%1, %2, %3", __CUPORT_WORDS, __CUPORT_WORD(c))
    return __CUPORT_H2(__hfma<>(a.x, b.x, c.x), __hfma<>(a.y, b.y, c.y));
}
__CUPORT_FUNCTION __CUPORT_H __hfma_sat(__CUPORT_H a, __CUPORT_H b, __CUPORT_H c) {
    return __cuport::within_unit(__hfma<>(a, b, c));
}
__CUPORT_FUNCTION __CUPORT_H __hfma_relu(__CUPORT_H a, __CUPORT_H b, __CUPORT_H c) {
    return __hmax_nan<>(__hfma<>(a, b, c), __CUPORT_OF_BITS(0));
}
__CUPORT_PAIRED_3(__hfma2_sat, __hfma_sat)
__CUPORT_PAIRED_3(__hfma2_relu, __hfma_relu)

// a * b + c, with each pair as a complex number.
__CUPORT_FUNCTION __CUPORT_H2 __hcmadd(__CUPORT_H2 a, __CUPORT_H2 b, __CUPORT_H2 c) {
    return __CUPORT_H2(__hfma<>(__hneg<>(a.y), b.y, __hfma<>(a.x, b.x, c.x)),
                       __hfma<>(a.y, b.x, __hfma<>(a.x, b.y, c.y)));
}

#define __CUPORT_IN_FLOAT(name, function)                    \
    __CUPORT_FUNCTION __CUPORT_H h##name(__CUPORT_H a) {     \
        return __CUPORT_NARROW(function(__CUPORT_WIDEN(a))); \
    }                                                        \
    __CUPORT_PAIRED_1(__CUPORT_FUNCTION, h2##name, h##name)
__CUPORT_IN_FLOAT(ceil, ceilf)
__CUPORT_IN_FLOAT(floor, floorf)
__CUPORT_IN_FLOAT(trunc, truncf)
__CUPORT_IN_FLOAT(rint, rintf)
__CUPORT_IN_FLOAT(sqrt, sqrtf)
__CUPORT_IN_FLOAT(rsqrt, __cuport_rsqrtf)
__CUPORT_IN_FLOAT(rcp, 1 /)
__CUPORT_IN_FLOAT(exp, expf)
__CUPORT_IN_FLOAT(exp2, exp2f)
__CUPORT_IN_FLOAT(exp10, exp10f)
__CUPORT_IN_FLOAT(log, logf)
__CUPORT_IN_FLOAT(log2, log2f)
__CUPORT_IN_FLOAT(log10, log10f)
__CUPORT_IN_FLOAT(sin, sinf)
__CUPORT_IN_FLOAT(cos, cosf)
__CUPORT_IN_FLOAT(tanh, tanhf)
__CUPORT_IN_FLOAT(tanh_approx, tanhf)
#undef __CUPORT_IN_FLOAT

__CUPORT_SHUFFLES(__CUPORT_H, unsigned, __CUPORT_NAME(__, _as_ushort) < >,
                  __CUPORT_NAME(__ushort_as_, ) < >)
__CUPORT_SHUFFLES(__CUPORT_H2, unsigned, __cuport::word_of, __cuport::__CUPORT_NAME(, 2_of))

namespace __cuport {

__CUPORT_FUNCTION __CUPORT_H2 atomic_add(__CUPORT_H2 *place, __CUPORT_H2 value) {
    __CUPORT_UPDATE((unsigned *)place, word_of(__hadd2_rn<>(__CUPORT_NAME(, 2_of)(old), value)));
    return __CUPORT_NAME(, 2_of)(old);
}

// Works on the word around the number, and leaves its neighbour's bits alone.
__CUPORT_FUNCTION __CUPORT_H atomic_add(__CUPORT_H *place, __CUPORT_H value) {
    unsigned upper = unsigned((size_t)place & 2) / 2, shift = 16 * upper;
    unsigned *word = (unsigned *)(place - upper);
    __CUPORT_UPDATE(word, (old & 0xffff0000u >> shift) |
                              unsigned(__hadd_rn<>(__CUPORT_OF_BITS(old >> shift), value).__x)
                                  << shift);
    return __CUPORT_OF_BITS(old >> shift);
}

} // namespace __cuport

__CUPORT_WRAPPER __CUPORT_H atomicAdd(__CUPORT_H *place, __CUPORT_H value) {
    return __cuport::atomic_add(place, value);
}
__CUPORT_WRAPPER __CUPORT_H2 atomicAdd(__CUPORT_H2 *place, __CUPORT_H2 value) {
    return __cuport::atomic_add(place, value);
}

#endif

#undef __CUPORT_TRY_ONE
#undef __CUPORT_TRY_TWO
#undef __CUPORT_HALVES
#undef __CUPORT_WORDS
#undef __CUPORT_H
#undef __CUPORT_H2
#undef __CUPORT_OTHER
#undef __CUPORT_NAME
#undef __CUPORT_FORMAT
#undef __CUPORT_ONE
#undef __CUPORT_INFINITY
#undef __CUPORT_NATIVE
#undef __CUPORT_PTX
#undef __CUPORT_CONVERTS
#undef __CUPORT_OPERATORS
#undef __CUPORT_OPERATORS2
