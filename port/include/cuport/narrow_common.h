// What cuda_fp16.h and cuda_bf16.h share.
#pragma once
#pragma GCC system_header
#include <math.h>

#include "../vector_types.h"
#include "encode.h"
#ifdef __CUDA__
#include "../cuda_runtime.h"
#endif

#define __CUPORT_PASTE(a, b) a##b
#define __CUPORT_JOIN(a, b) __CUPORT_PASTE(a, b)

#define __CUPORT_WHOLE_rn rintf
#define __CUPORT_WHOLE_rz
#define __CUPORT_WHOLE_ru ceilf
#define __CUPORT_WHOLE_rd floorf

struct __half;
struct __nv_bfloat16;

namespace __cuport {

// Rounds toward zero, and stops at the type's limits. NaN gives 0, or in 64 bits the highest bit.
template <class _Int> __host__ __device__ inline _Int saturated(float x) {
    const _Int highest_bit = _Int(1ull << (8 * sizeof(_Int) - 1));
    const _Int least = _Int(-1) < 0 ? highest_bit : 0, most = _Int(~least);
    if (x != x) return sizeof(_Int) == 8 ? highest_bit : 0;
    return x <= float(least) ? least : x >= float(most) ? most : _Int(x);
}

#ifdef __CUDA__
// a * b + c for 16-bit floats. An inexact result is made odd, so that a second rounding is right.
__CUPORT_FUNCTION float sticky_fma(float a, float b, float c) {
#pragma clang fp contract(off)
    float sum = a * b, error = c;
    add_exactly(sum, error);
    unsigned bits = bits_of(fmaf(a, b, c));
    if (isfinite(sum) && error != 0 && bits % 2 == 0) bits += (error > 0) == (sum > 0) ? 1 : -1;
    return float_of(bits);
}
#endif

} // namespace __cuport
