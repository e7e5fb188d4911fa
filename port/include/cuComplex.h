/* Complex numbers as float2 and double2, for C and C++, on host and device. */
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_
#include <math.h>

#include "vector_functions.h"

#define __CUPORT_C __host__ __device__ static __inline__

/* For the parts' type T, the complex type C, and the suffix of their functions. */
#define __CUPORT_COMPLEX(T, C, f)                                                       \
    typedef T##2 C;                                                                     \
    __CUPORT_C C make_##C(T real, T imaginary) { return make_##T##2(real, imaginary); } \
    __CUPORT_C T cuCreal##f(C a) { return a.x; }                                        \
    __CUPORT_C T cuCimag##f(C a) { return a.y; }                                        \
    __CUPORT_C T cuCabs##f(C a) { return hypot##f(a.x, a.y); }                          \
    __CUPORT_C C cuConj##f(C a) { return make_##T##2(a.x, -a.y); }                      \
    __CUPORT_C C cuCadd##f(C a, C b) { return make_##T##2(a.x + b.x, a.y + b.y); }      \
    __CUPORT_C C cuCsub##f(C a, C b) { return make_##T##2(a.x - b.x, a.y - b.y); }      \
    __CUPORT_C C cuCmul##f(C a, C b) {                                                  \
        return make_##T##2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);               \
    }                                                                                   \
    __CUPORT_C C cuCfma##f(C a, C b, C c) {                                             \
        return make_##T##2(a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x);   \
    }                                                                                   \
    /* The divisor is scaled to about 1 before it is squared. */                        \
    __CUPORT_C C cuCdiv##f(C a, C b) {                                                  \
        T size = fabs##f(b.x) + fabs##f(b.y);                                           \
        C unit = make_##T##2(b.x / size, -b.y / size), product = cuCmul##f(a, unit);    \
        T divisor = (unit.x * unit.x + unit.y * unit.y) * size;                         \
        return make_##T##2(product.x / divisor, product.y / divisor);                   \
    }
__CUPORT_COMPLEX(float, cuFloatComplex, f)
__CUPORT_COMPLEX(double, cuDoubleComplex, )
#undef __CUPORT_COMPLEX

typedef cuFloatComplex cuComplex;
__CUPORT_C cuComplex make_cuComplex(float real, float imaginary) {
    return make_float2(real, imaginary);
}
__CUPORT_C cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) {
    return make_double2(a.x, a.y);
}
__CUPORT_C cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
    return make_float2((float)a.x, (float)a.y);
}
#undef __CUPORT_C

#endif
