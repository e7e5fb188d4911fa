// bfloat16, the upper half of a float, for host and device.
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__
#pragma GCC system_header
#define __CUDA_BF16_TYPES_EXIST__
#include "cuda_fp16.h"

namespace __cuport {

__host__ __device__ __CUPORT_INLINE float bfloat16_to_float(unsigned short bits) {
    return float_of(unsigned(bits) << 16);
}

// Adding just under a half, and the last bit that is kept, rounds ties to even.
__host__ __device__ inline unsigned short float_to_bfloat16(float x) {
#ifdef __CUDA_ARCH__
    if (__cuport_nvidia(80)) {
        unsigned short got;
        asm("/*native*/ cvt.rn.bf16.f32 %0, %1;" : "=h"(got) : "f"(x));
        return got;
    }
#endif
    unsigned bits = bits_of(x);
    return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

} // namespace __cuport

#define __CUPORT_H __nv_bfloat16
#define __CUPORT_H2 __nv_bfloat162
#define __CUPORT_OTHER __half
#define __CUPORT_NAME(before, after) before##bfloat16##after
#define __CUPORT_FORMAT 8, 7
#define __CUPORT_ONE 0x3f80
#define __CUPORT_INFINITY 0x7f80
#define __CUPORT_PTX ".bf16"
#define __CUPORT_NATIVE 90
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __CUPORT_CONVERTS 1
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define __CUPORT_OPERATORS 1
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define __CUPORT_OPERATORS2 1
#endif
#include "cuport/narrow_types.h"

#include "cuport/narrow_math.h"

// Libraries call it in their code for GPUs before sm_80.
__CUPORT_HD_WRAPPER float __internal_bfloat162float(unsigned short bits) {
    return __cuport::bfloat16_to_float(bits);
}

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f80 - 1)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

__host__ __device__ inline __half::__half(__nv_bfloat16 other)
    : __x(__cuport::float_to_half(__cuport::bfloat16_to_float(other.__x))) {}
__host__ __device__ inline __nv_bfloat16::__nv_bfloat16(__half other)
    : __x(__cuport::float_to_bfloat16(__cuport::half_to_float(other.__x))) {}

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#endif
