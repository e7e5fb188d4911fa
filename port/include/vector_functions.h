/* make_float4 and its kin. */
#pragma once
#include "vector_types.h"

#ifdef __cplusplus
#define __CUPORT_MAKER __host__ __device__ inline
#else
#define __CUPORT_MAKER static __inline__
#endif

#define __CUPORT_MAKE(name, T)                                  \
    __CUPORT_MAKER name##1 make_##name##1(T x) {                \
        name##1 made = {x};                                     \
        return made;                                            \
    }                                                           \
    __CUPORT_MAKER name##2 make_##name##2(T x, T y) {           \
        name##2 made = {x, y};                                  \
        return made;                                            \
    }                                                           \
    __CUPORT_MAKER name##3 make_##name##3(T x, T y, T z) {      \
        name##3 made = {x, y, z};                               \
        return made;                                            \
    }                                                           \
    __CUPORT_MAKER name##4 make_##name##4(T x, T y, T z, T w) { \
        name##4 made = {x, y, z, w};                            \
        return made;                                            \
    }

__CUPORT_MAKE(char, signed char)
__CUPORT_MAKE(uchar, unsigned char)
__CUPORT_MAKE(short, short)
__CUPORT_MAKE(ushort, unsigned short)
__CUPORT_MAKE(int, int)
__CUPORT_MAKE(uint, unsigned int)
__CUPORT_MAKE(long, long)
__CUPORT_MAKE(ulong, unsigned long)
__CUPORT_MAKE(longlong, long long)
__CUPORT_MAKE(ulonglong, unsigned long long)
__CUPORT_MAKE(float, float)
__CUPORT_MAKE(double, double)
#undef __CUPORT_MAKE
#undef __CUPORT_MAKER
