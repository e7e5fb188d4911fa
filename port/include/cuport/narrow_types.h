// A 16-bit float, its pair, and their conversions. It is read once for each format, with:
//
//   __CUPORT_H, __CUPORT_H2    the two types
//   __CUPORT_OTHER             the type of the other format
//   __CUPORT_NAME(a, b)        the name made of a, the format's name, and b
//   __CUPORT_FORMAT            the numbers of exponent and fraction bits
//   __CUPORT_CONVERTS          1 if the type converts implicitly
//
// and with __cuport::FORMAT_to_float and __cuport::float_to_FORMAT, which work on bits.
#pragma GCC system_header

#define __CUPORT_RAW __CUPORT_JOIN(__CUPORT_H, _raw)
#define __CUPORT_RAW2 __CUPORT_JOIN(__CUPORT_H2, _raw)
#define __CUPORT_MEMBER __host__ __device__ __CUPORT_INLINE

struct __align__(2) __CUPORT_RAW {
    unsigned short x;
};
struct __align__(4) __CUPORT_RAW2 {
    unsigned short x, y;
};

namespace __cuport {

__CUPORT_HD_FUNCTION unsigned short __CUPORT_NAME(double_to_, )(double x, rounding mode) {
    return x != x ? 0x7fff : encode(exactly(x), __CUPORT_FORMAT, mode);
}
template <class _Int>
__host__ __device__ inline unsigned short __CUPORT_NAME(integer_to_, )(_Int x, rounding mode) {
    // A float holds a small integer exactly, so that it is rounded only once.
    float near = float(x);
    if (mode == to_nearest && near > -1e7f && near < 1e7f) return __CUPORT_NAME(float_to_, )(near);
    const exact number = x < 0 ? exactly((long long)x) : exactly((unsigned long long)x);
    return encode(number, __CUPORT_FORMAT, mode);
}

} // namespace __cuport

struct __align__(2) __CUPORT_H {
    unsigned short __x;

    __CUPORT_H() = default;
    __CUPORT_MEMBER constexpr __CUPORT_H(const __CUPORT_RAW &raw) : __x(raw.x) {}
    __CUPORT_MEMBER __CUPORT_H &operator=(const __CUPORT_RAW &raw) { return __x = raw.x, *this; }
    __CUPORT_MEMBER volatile __CUPORT_H &operator=(const volatile __CUPORT_RAW &raw) volatile {
        __x = raw.x;
        return *this;
    }
    __CUPORT_MEMBER volatile __CUPORT_H &operator=(const __CUPORT_RAW &raw) volatile {
        __x = raw.x;
        return *this;
    }
    __CUPORT_MEMBER operator __CUPORT_RAW() const { return __CUPORT_RAW{__x}; }
    __CUPORT_MEMBER operator __CUPORT_RAW() const volatile { return __CUPORT_RAW{__x}; }
    // From the other format. cuda_bf16.h defines it.
    __host__ __device__ explicit __CUPORT_H(__CUPORT_OTHER other);

#if __CUPORT_CONVERTS
#define __CUPORT_FROM(T, bits)                     \
    __CUPORT_MEMBER __CUPORT_H(T x) : __x(bits) {} \
    __CUPORT_MEMBER __CUPORT_H &operator=(T x) { return __x = bits, *this; }
#define __CUPORT_TO(T)                                                            \
    __CUPORT_MEMBER operator T() const {                                          \
        return __cuport::saturated<T>(__cuport::__CUPORT_NAME(, _to_float)(__x)); \
    }
#define __CUPORT_INTEGER(T)                                                           \
    __CUPORT_FROM(T, __cuport::__CUPORT_NAME(integer_to_, )(x, __cuport::to_nearest)) \
    __CUPORT_TO(T)
    __CUPORT_FROM(float, __cuport::__CUPORT_NAME(float_to_, )(x))
    __CUPORT_FROM(double, __cuport::__CUPORT_NAME(double_to_, )(x, __cuport::to_nearest))
    __CUPORT_INTEGER(short)
    __CUPORT_INTEGER(unsigned short)
    __CUPORT_INTEGER(int)
    __CUPORT_INTEGER(unsigned)
    __CUPORT_INTEGER(long)
    __CUPORT_INTEGER(unsigned long)
    __CUPORT_INTEGER(long long)
    __CUPORT_INTEGER(unsigned long long)
    __CUPORT_TO(char)
    __CUPORT_TO(signed char)
    __CUPORT_TO(unsigned char)
    __CUPORT_MEMBER operator float() const { return __cuport::__CUPORT_NAME(, _to_float)(__x); }
    __CUPORT_MEMBER constexpr operator bool() const { return (__x & 0x7fff) != 0; }
#undef __CUPORT_INTEGER
#undef __CUPORT_TO
#undef __CUPORT_FROM
#endif
};

struct __align__(4) __CUPORT_H2 {
    __CUPORT_H x, y;

    __CUPORT_H2() = default;
    __CUPORT_MEMBER constexpr __CUPORT_H2(const __CUPORT_H &low, const __CUPORT_H &high)
        : x(low), y(high) {}
    __CUPORT_MEMBER __CUPORT_H2(const __CUPORT_RAW2 &raw)
        : x(__CUPORT_RAW{raw.x}), y(__CUPORT_RAW{raw.y}) {}
    __CUPORT_MEMBER operator __CUPORT_RAW2() const { return __CUPORT_RAW2{x.__x, y.__x}; }
};

#define __CUPORT_OF_BITS(bits) __CUPORT_H(__CUPORT_RAW{(unsigned short)(bits)})
#define __CUPORT_WIDEN(h) __cuport::__CUPORT_NAME(, _to_float)((h).__x)
#define __CUPORT_NARROW(x) __CUPORT_OF_BITS(__cuport::__CUPORT_NAME(float_to_, )(x))

__CUPORT_HD_WRAPPER short __CUPORT_NAME(__, _as_short)(__CUPORT_H h) { return h.__x; }
__CUPORT_HD_WRAPPER unsigned short __CUPORT_NAME(__, _as_ushort)(__CUPORT_H h) { return h.__x; }
__CUPORT_HD_WRAPPER __CUPORT_H __CUPORT_NAME(__short_as_, )(short bits) {
    return __CUPORT_OF_BITS(bits);
}
__CUPORT_HD_WRAPPER __CUPORT_H __CUPORT_NAME(__ushort_as_, )(unsigned short bits) {
    return __CUPORT_OF_BITS(bits);
}

__CUPORT_HD_WRAPPER float __CUPORT_NAME(__, 2float)(__CUPORT_H h) { return __CUPORT_WIDEN(h); }
__CUPORT_HD_WRAPPER __CUPORT_H __CUPORT_NAME(__float2, )(float x) { return __CUPORT_NARROW(x); }
__CUPORT_HD_WRAPPER __CUPORT_H __CUPORT_NAME(__float2, _rn)(float x) { return __CUPORT_NARROW(x); }
__CUPORT_HD_WRAPPER __CUPORT_H __CUPORT_NAME(__double2, )(double x) {
    return __CUPORT_OF_BITS(__cuport::__CUPORT_NAME(double_to_, )(x, __cuport::to_nearest));
}
#define __CUPORT_FROM_FLOAT(suffix, mode, ...)                                                \
    __CUPORT_HD_FUNCTION __CUPORT_H __CUPORT_NAME(__float2, _##suffix)(float x) {             \
        return __CUPORT_OF_BITS(                                                              \
            x != x ? 0x7fff : __cuport::encode(__cuport::exactly(x), __CUPORT_FORMAT, mode)); \
    }
__CUPORT_DIRECTED(__CUPORT_FROM_FLOAT, )
#undef __CUPORT_FROM_FLOAT

// The names come with their 2, since a program may have made `uint` or `ll` a macro.
#define __CUPORT_TO(suffix, mode, from, to, T)                                     \
    __CUPORT_HD_WRAPPER T __CUPORT_NAME(__, to##_##suffix)(__CUPORT_H h) {         \
        return __cuport::saturated<T>(__CUPORT_WHOLE_##suffix(__CUPORT_WIDEN(h))); \
    }
#define __CUPORT_INTEGER(suffix, mode, from, to, T)                               \
    __CUPORT_TO(suffix, mode, from, to, T)                                        \
    __CUPORT_HD_WRAPPER __CUPORT_H __CUPORT_NAME(from, _##suffix)(T x) {          \
        return __CUPORT_OF_BITS(__cuport::__CUPORT_NAME(integer_to_, )(x, mode)); \
    }
__CUPORT_ROUNDINGS(__CUPORT_INTEGER, __short2, 2short, short)
__CUPORT_ROUNDINGS(__CUPORT_INTEGER, __ushort2, 2ushort, unsigned short)
__CUPORT_ROUNDINGS(__CUPORT_INTEGER, __int2, 2int, int)
__CUPORT_ROUNDINGS(__CUPORT_INTEGER, __uint2, 2uint, unsigned)
__CUPORT_ROUNDINGS(__CUPORT_INTEGER, __ll2, 2ll, long long)
__CUPORT_ROUNDINGS(__CUPORT_INTEGER, __ull2, 2ull, unsigned long long)
__CUPORT_TO(rz, , , 2char, signed char)
__CUPORT_TO(rz, , , 2uchar, unsigned char)
#undef __CUPORT_INTEGER
#undef __CUPORT_TO

#define __CUPORT_PAIR_OF(name, parameters, low, high) \
    __CUPORT_HD_WRAPPER __CUPORT_H2 name parameters { return __CUPORT_H2(low, high); }
__CUPORT_PAIR_OF(__CUPORT_NAME(make_, 2), (__CUPORT_H a, __CUPORT_H b), a, b)
__CUPORT_PAIR_OF(__CUPORT_NAME(__halves2, 2), (__CUPORT_H a, __CUPORT_H b), a, b)
__CUPORT_PAIR_OF(__CUPORT_JOIN(__CUPORT_NAME(__, 2), __CUPORT_NAME(, 2)), (__CUPORT_H a), a, a)
__CUPORT_PAIR_OF(__CUPORT_NAME(__float2, 2_rn), (float a), __CUPORT_NARROW(a), __CUPORT_NARROW(a))
__CUPORT_PAIR_OF(__CUPORT_NAME(__floats2, 2_rn), (float a, float b), __CUPORT_NARROW(a),
                 __CUPORT_NARROW(b))
__CUPORT_PAIR_OF(__CUPORT_NAME(__float22, 2_rn), (float2 a), __CUPORT_NARROW(a.x),
                 __CUPORT_NARROW(a.y))
__CUPORT_PAIR_OF(__CUPORT_NAME(__low2, 2), (__CUPORT_H2 a), a.x, a.x)
__CUPORT_PAIR_OF(__CUPORT_NAME(__high2, 2), (__CUPORT_H2 a), a.y, a.y)
__CUPORT_PAIR_OF(__CUPORT_NAME(__lows2, 2), (__CUPORT_H2 a, __CUPORT_H2 b), a.x, b.x)
__CUPORT_PAIR_OF(__CUPORT_NAME(__highs2, 2), (__CUPORT_H2 a, __CUPORT_H2 b), a.y, b.y)
__CUPORT_PAIR_OF(__lowhigh2highlow, (__CUPORT_H2 a), a.y, a.x)
__CUPORT_HD_WRAPPER __CUPORT_H __CUPORT_NAME(__low2, )(__CUPORT_H2 a) { return a.x; }
__CUPORT_HD_WRAPPER __CUPORT_H __CUPORT_NAME(__high2, )(__CUPORT_H2 a) { return a.y; }
__CUPORT_HD_WRAPPER float __low2float(__CUPORT_H2 a) { return __CUPORT_WIDEN(a.x); }
__CUPORT_HD_WRAPPER float __high2float(__CUPORT_H2 a) { return __CUPORT_WIDEN(a.y); }
__CUPORT_HD_WRAPPER float2 __CUPORT_NAME(__, 22float2)(__CUPORT_H2 a) {
    return float2{__CUPORT_WIDEN(a.x), __CUPORT_WIDEN(a.y)};
}

// A pair as one word, and back.
namespace __cuport {
__CUPORT_HD_WRAPPER unsigned word_of(__CUPORT_H2 a) { return a.x.__x | unsigned(a.y.__x) << 16; }
__CUPORT_PAIR_OF(__CUPORT_NAME(, 2_of), (unsigned word), __CUPORT_OF_BITS(word),
                 __CUPORT_OF_BITS(word >> 16))
} // namespace __cuport
#undef __CUPORT_PAIR_OF
