/* CUDA's vector types and dim3, with CUDA's sizes and alignments. */
#pragma once
#include "host_defines.h"

/* Two and four elements are aligned to their size, up to 16 bytes. One and three are not. */
#define __CUPORT_VECTORS(name, T, align2, align4)                                  \
    typedef struct name##1 { T x; } name##1;                                       \
    typedef struct __attribute__((aligned(align2))) name##2 { T x, y; } name##2;   \
    typedef struct name##3 { T x, y, z; } name##3;                                 \
    typedef struct __attribute__((aligned(align4))) name##4 { T x, y, z, w; } name##4;

__CUPORT_VECTORS(char, signed char, 2, 4)
__CUPORT_VECTORS(uchar, unsigned char, 2, 4)
__CUPORT_VECTORS(short, short, 4, 8)
__CUPORT_VECTORS(ushort, unsigned short, 4, 8)
__CUPORT_VECTORS(int, int, 8, 16)
__CUPORT_VECTORS(uint, unsigned int, 8, 16)
__CUPORT_VECTORS(long, long, 16, 16)
__CUPORT_VECTORS(ulong, unsigned long, 16, 16)
__CUPORT_VECTORS(longlong, long long, 16, 16)
__CUPORT_VECTORS(ulonglong, unsigned long long, 16, 16)
__CUPORT_VECTORS(float, float, 8, 16)
__CUPORT_VECTORS(double, double, 16, 16)
#undef __CUPORT_VECTORS

#if defined(__cplusplus) && __cplusplus >= 201103L
#define __CUPORT_DIM3 __host__ __device__ constexpr
#else
#define __CUPORT_DIM3 __host__ __device__
#endif

/* Programs include this inside `extern "C"`, where no template may stand. */
#ifdef __cplusplus
extern "C++" {
#endif
typedef struct dim3 {
    unsigned int x, y, z;
#ifdef __cplusplus
    __CUPORT_DIM3 dim3(unsigned int __x = 1, unsigned int __y = 1, unsigned int __z = 1)
        : x(__x), y(__y), z(__z) {}
#if __cplusplus >= 201103L
    /* A template, so that `blockDim`, which converts to both types, picks the copy constructor. */
    template <int = 0>
    __CUPORT_DIM3 dim3(uint3 __size) : x(__size.x), y(__size.y), z(__size.z) {}
    __CUPORT_DIM3 operator uint3() const { return uint3{x, y, z}; }
#else
    __CUPORT_DIM3 dim3(uint3 __size) : x(__size.x), y(__size.y), z(__size.z) {}
    __CUPORT_DIM3 operator uint3() const {
        uint3 __size = {x, y, z};
        return __size;
    }
#endif
#endif
} dim3;
#ifdef __cplusplus
}
#endif
#undef __CUPORT_DIM3
