// The two 8-bit float formats, which are for storage, and their conversions.
#ifndef __CUDA_FP8_H__
#define __CUDA_FP8_H__
#pragma GCC system_header
#define __CUDA_FP8_TYPES_EXIST__
#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

#define __CUPORT_HOW __nv_saturation_t saturation, __nv_fp8_interpretation_t format

namespace __cuport {

// The code after the greatest number is infinity in E5M2, and NaN in E4M3, which has no infinity.
template <class _Real> __host__ __device__ inline unsigned char to_fp8(_Real x, __CUPORT_HOW) {
#ifdef __CUDA_ARCH__
    if (__cuport_nvidia(89))
        if (sizeof x == 4 && saturation == __NV_SATFINITE) {
            unsigned short pair;
            if (format == __NV_E4M3)
                asm("/*native*/ cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(float(x)));
            else
                asm("/*native*/ cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(float(x)));
            return pair;
        }
#endif
    if (x != x) return 0x7f;
    exact number = exactly(x);
    int fraction_bits = format == __NV_E4M3 ? 3 : 2;
    u64 size = magnitude(number, 7 - fraction_bits, fraction_bits, to_nearest);
    u64 greatest = format == __NV_E4M3 ? 0x7e : 0x7b;
    if (size > greatest) size = greatest + (saturation == __NV_NOSAT);
    return number.negative << 7 | size;
}

} // namespace __cuport

#define __CUPORT_TO_FP8(one, two, One, Two, widen)                                                \
    __CUPORT_HD_WRAPPER __nv_fp8_storage_t __nv_cvt_##one##_to_fp8(One x, __CUPORT_HOW) {         \
        return __cuport::to_fp8(widen, saturation, format);                                       \
    }                                                                                             \
    __CUPORT_HD_FUNCTION __nv_fp8x2_storage_t __nv_cvt_##two##_to_fp8x2(Two pair, __CUPORT_HOW) { \
        return __nv_cvt_##one##_to_fp8<>(One{pair.x}, saturation, format) |                       \
               __nv_cvt_##one##_to_fp8<>(One{pair.y}, saturation, format) << 8;                   \
    }
__CUPORT_TO_FP8(float, float2, float, float2, x)
__CUPORT_TO_FP8(double, double2, double, double2, x)
__CUPORT_TO_FP8(halfraw, halfraw2, __half_raw, __half2_raw, __cuport::half_to_float(x.x))
__CUPORT_TO_FP8(bfloat16raw, bfloat16raw2, __nv_bfloat16_raw, __nv_bfloat162_raw,
                __cuport::bfloat16_to_float(x.x))
#undef __CUPORT_TO_FP8
#undef __CUPORT_HOW

__CUPORT_HD_FUNCTION __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                                        __nv_fp8_interpretation_t format) {
    if ((x & 0x7f) > (format == __NV_E4M3 ? 0x7e : 0x7c)) return __half_raw{0x7fff};
    if (format == __NV_E5M2) return __half_raw{(unsigned short)(x << 8)};
    // With its fields in a half's places, the number is 256 times too small.
    return __half_raw{
        __cuport::float_to_half(256 * __cuport::half_to_float((x & 0x80) << 8 | (x & 0x7f) << 7))};
}
__CUPORT_HD_FUNCTION __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,
                                                            __nv_fp8_interpretation_t format) {
    return __half2_raw{__nv_cvt_fp8_to_halfraw<>(x, format).x,
                       __nv_cvt_fp8_to_halfraw<>(x >> 8, format).x};
}

// Every conversion of these types is explicit, and saturates.
#define __CUPORT_EXPLICIT __host__ __device__ __CUPORT_INLINE explicit
#define __CUPORT_FP8_INTEGER(name, T)               \
    __CUPORT_EXPLICIT name(T x) : name(float(x)) {} \
    __CUPORT_FP8_TO(T)
#define __CUPORT_FP8_TO(T) \
    __CUPORT_EXPLICIT operator T() const { return __cuport::saturated<T>(float(*this)); }
#define __CUPORT_FP8(name, two, four, format)                                                      \
    struct name {                                                                                  \
        __nv_fp8_storage_t __x;                                                                    \
        name() = default;                                                                          \
        __CUPORT_EXPLICIT name(float x) : __x(__cuport::to_fp8(x, __NV_SATFINITE, format)) {}      \
        __CUPORT_EXPLICIT name(double x) : __x(__cuport::to_fp8(x, __NV_SATFINITE, format)) {}     \
        __CUPORT_EXPLICIT name(__half x) : name(__half2float<>(x)) {}                              \
        __CUPORT_EXPLICIT name(__nv_bfloat16 x) : name(__bfloat162float<>(x)) {}                   \
        __CUPORT_EXPLICIT operator __half() const {                                                \
            return __nv_cvt_fp8_to_halfraw<>(__x, format);                                         \
        }                                                                                          \
        __CUPORT_EXPLICIT operator float() const { return __half2float<>(operator __half()); }     \
        __CUPORT_EXPLICIT operator double() const { return float(*this); }                         \
        __CUPORT_EXPLICIT operator __nv_bfloat16() const {                                         \
            return __float2bfloat16<>(float(*this));                                               \
        }                                                                                          \
        __CUPORT_EXPLICIT operator bool() const { return (__x & 0x7f) != 0; }                      \
        __CUPORT_FP8_INTEGER(name, short)                                                          \
        __CUPORT_FP8_INTEGER(name, unsigned short)                                                 \
        __CUPORT_FP8_INTEGER(name, int)                                                            \
        __CUPORT_FP8_INTEGER(name, unsigned)                                                       \
        __CUPORT_FP8_INTEGER(name, long)                                                           \
        __CUPORT_FP8_INTEGER(name, unsigned long)                                                  \
        __CUPORT_FP8_INTEGER(name, long long)                                                      \
        __CUPORT_FP8_INTEGER(name, unsigned long long)                                             \
        __CUPORT_FP8_TO(char)                                                                      \
        __CUPORT_FP8_TO(signed char)                                                               \
        __CUPORT_FP8_TO(unsigned char)                                                             \
    };                                                                                             \
    struct two {                                                                                   \
        __nv_fp8x2_storage_t __x;                                                                  \
        two() = default;                                                                           \
        __CUPORT_FP8_TWO(name, two, float2)                                                        \
        __CUPORT_FP8_TWO(name, two, double2)                                                       \
        __CUPORT_FP8_TWO(name, two, __half2)                                                       \
        __CUPORT_FP8_TWO(name, two, __nv_bfloat162)                                                \
        __CUPORT_EXPLICIT operator __half2() const {                                               \
            return __nv_cvt_fp8x2_to_halfraw2<>(__x, format);                                      \
        }                                                                                          \
        __CUPORT_EXPLICIT operator float2() const { return __half22float2<>(operator __half2()); } \
    };                                                                                             \
    struct four {                                                                                  \
        __nv_fp8x4_storage_t __x;                                                                  \
        four() = default;                                                                          \
        __CUPORT_FP8_FOUR(two, four, float)                                                        \
        __CUPORT_FP8_FOUR(two, four, double)                                                       \
        __CUPORT_FP8_PAIRS(two, four, __half2)                                                     \
        __CUPORT_FP8_PAIRS(two, four, __nv_bfloat162)                                              \
        __CUPORT_EXPLICIT operator float4() const {                                                \
            float2 low = __half22float2<>(__nv_cvt_fp8x2_to_halfraw2<>(__x, format));              \
            float2 high = __half22float2<>(__nv_cvt_fp8x2_to_halfraw2<>(__x >> 16, format));       \
            return float4{low.x, low.y, high.x, high.y};                                           \
        }                                                                                          \
    };
#define __CUPORT_FP8_TWO(name, two, T) \
    __CUPORT_EXPLICIT two(T v) : __x(name(v.x).__x | name(v.y).__x << 8) {}
#define __CUPORT_FP8_FOUR(two, four, T) \
    __CUPORT_EXPLICIT four(T##4 v)      \
        : __x(two(T##2 {v.x, v.y}).__x | unsigned(two(T##2 {v.z, v.w}).__x) << 16) {}
#define __CUPORT_FP8_PAIRS(two, four, T) \
    __CUPORT_EXPLICIT four(T low, T high) : __x(two(low).__x | unsigned(two(high).__x) << 16) {}
__CUPORT_FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
__CUPORT_FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)

#endif
