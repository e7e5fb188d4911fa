// What the other headers are built from. A plain C++ compiler may read this one too.
#pragma once
#pragma GCC system_header
#include "../host_defines.h"

#ifdef __clang__
#define __CUPORT_INLINE inline __attribute__((always_inline, nodebug))
#else
#define __CUPORT_INLINE inline
#endif

// nvcc lets a program define its own `min`, `rsqrtf` or `__shfl`. So each of CUDA's functions is a
// template with nothing to deduce, to which a program's plain function is preferred.
//
// A WRAPPER dissolves into its caller, and a FUNCTION keeps its name in the emitted source.
#define __CUPORT_WRAPPER template <int...> __device__ __CUPORT_INLINE
#define __CUPORT_FUNCTION template <int...> __device__ inline
#define __CUPORT_HD_WRAPPER template <int...> __host__ __device__ __CUPORT_INLINE
#define __CUPORT_HD_FUNCTION template <int...> __host__ __device__ inline

#ifdef __CUDA_ARCH__
#define __CUPORT_SIDE(on_device, on_host) on_device
#else
#define __CUPORT_SIDE(on_device, on_host) on_host
#endif

// Calls M(suffix, rounding, ...) for the three directed roundings, or for all four.
#define __CUPORT_DIRECTED(M, ...)             \
    M(rz, __cuport::toward_zero, __VA_ARGS__) \
    M(ru, __cuport::upward, __VA_ARGS__)      \
    M(rd, __cuport::downward, __VA_ARGS__)
#define __CUPORT_ROUNDINGS(M, ...) \
    M(rn, __cuport::to_nearest, __VA_ARGS__) __CUPORT_DIRECTED(M, __VA_ARGS__)

#ifdef __CUDA__
#include "primitives.h"
#endif

namespace __cuport {

typedef long long i64;
typedef unsigned long long u64;

enum rounding { to_nearest, toward_zero, upward, downward };

template <class _To, class _From> inline _To same_bits(_From from) {
    _To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

__host__ __device__ __CUPORT_INLINE unsigned bits_of(float x) {
    return __CUPORT_SIDE(__cuport_bitcast_u32(x), same_bits<unsigned>(x));
}
__host__ __device__ __CUPORT_INLINE unsigned long long bits_of(double x) {
    return __CUPORT_SIDE(__cuport_bitcast_u64(x), same_bits<unsigned long long>(x));
}
__host__ __device__ __CUPORT_INLINE float float_of(unsigned bits) {
    return __CUPORT_SIDE(__cuport_bitcast_f32(bits), same_bits<float>(bits));
}
__host__ __device__ __CUPORT_INLINE double double_of(unsigned long long bits) {
    return __CUPORT_SIDE(__cuport_bitcast_f64(bits), same_bits<double>(bits));
}

} // namespace __cuport
