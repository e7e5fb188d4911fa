// IEEE 754's 16-bit floats, for host and device.
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__
#pragma GCC system_header
#define __CUDA_FP16_TYPES_EXIST__
#include "cuport/narrow_common.h"

namespace __cuport {

__host__ __device__ __CUPORT_INLINE float half_to_float(unsigned short bits) {
#ifdef __CUDA_ARCH__
    return __cuport_half_to_f32(bits);
#else
    const unsigned size = bits & 0x7fff, sign = unsigned(bits >> 15) << 31;
    if (size >= 0x7c00) return float_of(size > 0x7c00 ? 0x7fffffff : sign | 0x7f800000);
    return float_of(sign | (size < 0x400 ? bits_of(size / 16777216.0f) : (size << 13) + (112 << 23)));
#endif
}

__host__ __device__ inline unsigned short float_to_half(float x) {
#ifdef __CUDA_ARCH__
    return !__cuport_nvidia() && x != x ? 0x7fff : __cuport_f32_to_half(x);
#else
    // Programs check their kernels against loops of these, so normal results take a short way.
    const unsigned bits = bits_of(x), size = (bits & 0x7fffffff) - (112 << 23);
    if (size - (1 << 23) < 30 << 23) {
        return (bits >> 16 & 0x8000) | (size + 0xfff + (size >> 13 & 1)) >> 13;
    }
    return x != x ? 0x7fff : encode(exactly(x), 5, 10, to_nearest);
#endif
}

} // namespace __cuport

#define __CUPORT_H __half
#define __CUPORT_H2 __half2
#define __CUPORT_OTHER __nv_bfloat16
#define __CUPORT_NAME(before, after) before##half##after
#define __CUPORT_FORMAT 5, 10
#define __CUPORT_ONE 0x3c00
#define __CUPORT_INFINITY 0x7c00
#define __CUPORT_PTX ".f16"
#define __CUPORT_NATIVE 70
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define __CUPORT_CONVERTS 1
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define __CUPORT_OPERATORS 1
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define __CUPORT_OPERATORS2 1
#endif
#include "cuport/narrow_types.h"

#include "cuport/narrow_math.h"

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7c00 - 1)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
#endif
typedef __half __nv_half;
typedef __half2 __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
typedef __half nv_half;
typedef __half2 nv_half2;

#endif
