// atomicAdd and its kin. The _block and _system forms compute as the plain ones do.
#pragma once
#pragma GCC system_header
#include "base.h"

namespace __cuport {

// Replaces a word by `next`, an expression in `old`. The first swap is a guess that reads the word.
#define __CUPORT_UPDATE(word, next)                      \
    unsigned old, seen = 0;                              \
    do {                                                 \
        old = seen;                                      \
        seen = __cuport_atomic_cas_u32(word, old, next); \
    } while (seen != old)

// OpenCL has no atomics on 16 bits, so this works on the word around them.
__device__ inline unsigned short swap_short(unsigned short *place, unsigned short expected,
                                            unsigned short value) {
    unsigned upper = unsigned((__SIZE_TYPE__)place & 2) / 2, shift = 16 * upper;
    unsigned *word = (unsigned *)(place - upper);
    unsigned change = unsigned(expected ^ value) << shift;
    __CUPORT_UPDATE(word, (old >> shift & 0xffff) == expected ? old ^ change : old);
    return old >> shift;
}

} // namespace __cuport

#define __CUPORT_SCOPES(T, name, parameters, result)              \
    __CUPORT_WRAPPER T name parameters { return result; }         \
    __CUPORT_WRAPPER T name##_block parameters { return result; } \
    __CUPORT_WRAPPER T name##_system parameters { return __cuport_meets_host(), result; }
#define __CUPORT_ATOMIC(T, name, function) \
    __CUPORT_SCOPES(T, name, (T *place, T value), function(place, value))
#define __CUPORT_ORDER_AND_BITS(T, kind)                      \
    __CUPORT_ATOMIC(T, atomicMin, __cuport_atomic_min_##kind) \
    __CUPORT_ATOMIC(T, atomicMax, __cuport_atomic_max_##kind) \
    __CUPORT_ATOMIC(T, atomicAnd, __cuport_atomic_and_##kind) \
    __CUPORT_ATOMIC(T, atomicOr, __cuport_atomic_or_##kind)   \
    __CUPORT_ATOMIC(T, atomicXor, __cuport_atomic_xor_##kind)
#define __CUPORT_INTEGER(T, kind)                                  \
    __CUPORT_ORDER_AND_BITS(T, kind)                               \
    __CUPORT_ATOMIC(T, atomicAdd, __cuport_atomic_add_##kind)      \
    __CUPORT_ATOMIC(T, atomicExch, __cuport_atomic_swap_##kind)    \
    __CUPORT_SCOPES(T, atomicCAS, (T *place, T expected, T value), \
                    __cuport_atomic_cas_##kind(place, expected, value))

__CUPORT_INTEGER(int, i32)
__CUPORT_INTEGER(unsigned, u32)
__CUPORT_INTEGER(unsigned long long, u64)
__CUPORT_ORDER_AND_BITS(long long, i64)
__CUPORT_ATOMIC(float, atomicAdd, __cuport_atomic_add_f32)
__CUPORT_ATOMIC(double, atomicAdd, __cuport_atomic_add_f64)
__CUPORT_ATOMIC(float, atomicExch, __cuport_atomic_swap_f32)
__CUPORT_ATOMIC(unsigned, atomicInc, __cuport_atomic_inc_u32)
__CUPORT_ATOMIC(unsigned, atomicDec, __cuport_atomic_dec_u32)
__CUPORT_SCOPES(int, atomicSub, (int *place, int value), __cuport_atomic_add_i32(place, 0u - value))
__CUPORT_SCOPES(unsigned, atomicSub, (unsigned *place, unsigned value),
                __cuport_atomic_add_u32(place, 0u - value))
__CUPORT_SCOPES(unsigned short, atomicCAS,
                (unsigned short *place, unsigned short expected, unsigned short value),
                __cuport::swap_short(place, expected, value))

// A vector's lanes are atomic one by one.
#define __CUPORT_LANE(lane) __cuport_atomic_add_f32(&place->lane, value.lane)
__CUPORT_SCOPES(float2, atomicAdd, (float2 * place, float2 value),
                (float2{__CUPORT_LANE(x), __CUPORT_LANE(y)}))
__CUPORT_SCOPES(float4, atomicAdd, (float4 * place, float4 value),
                (float4{__CUPORT_LANE(x), __CUPORT_LANE(y), __CUPORT_LANE(z), __CUPORT_LANE(w)}))
#undef __CUPORT_LANE
#undef __CUPORT_INTEGER
#undef __CUPORT_ORDER_AND_BITS
#undef __CUPORT_ATOMIC
#undef __CUPORT_SCOPES
