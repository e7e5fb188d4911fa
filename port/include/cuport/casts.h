// The intrinsics that convert between types, or reinterpret bits.
#pragma once
#pragma GCC system_header
#include "encode.h"

__CUPORT_WRAPPER int __float_as_int(float x) { return __cuport_bitcast_i32(x); }
__CUPORT_WRAPPER unsigned __float_as_uint(float x) { return __cuport_bitcast_u32(x); }
__CUPORT_WRAPPER float __int_as_float(int x) { return __cuport_bitcast_f32(x); }
__CUPORT_WRAPPER float __uint_as_float(unsigned x) { return __cuport_bitcast_f32(x); }
__CUPORT_WRAPPER long long __double_as_longlong(double x) { return __cuport_bitcast_i64(x); }
__CUPORT_WRAPPER double __longlong_as_double(long long x) { return __cuport_bitcast_f64(x); }
__CUPORT_WRAPPER int __double2hiint(double x) { return int(__cuport_bitcast_u64(x) >> 32); }
__CUPORT_WRAPPER int __double2loint(double x) { return int(__cuport_bitcast_u64(x)); }
__CUPORT_WRAPPER double __hiloint2double(int high, int low) {
    return __cuport_bitcast_f64(__cuport::u64(unsigned(high)) << 32 | unsigned(low));
}

// To integers. From float to 32 bits NaN gives 0, as in a plain cast.
#define __CUPORT_TO_INTEGER(name, From, To, convert)                       \
    __CUPORT_WRAPPER To name##_rn(From x) { return convert<To>(rint(x)); } \
    __CUPORT_WRAPPER To name##_rz(From x) { return convert<To>(x); }       \
    __CUPORT_WRAPPER To name##_ru(From x) { return convert<To>(ceil(x)); } \
    __CUPORT_WRAPPER To name##_rd(From x) { return convert<To>(floor(x)); }
__CUPORT_TO_INTEGER(__float2int, float, int, static_cast)
__CUPORT_TO_INTEGER(__float2uint, float, unsigned, static_cast)
__CUPORT_TO_INTEGER(__float2ll, float, long long, __cuport::whole_to)
__CUPORT_TO_INTEGER(__float2ull, float, unsigned long long, __cuport::whole_to)
__CUPORT_TO_INTEGER(__double2int, double, int, __cuport::whole_to)
__CUPORT_TO_INTEGER(__double2uint, double, unsigned, __cuport::whole_to)
__CUPORT_TO_INTEGER(__double2ll, double, long long, __cuport::whole_to)
__CUPORT_TO_INTEGER(__double2ull, double, unsigned long long, __cuport::whole_to)
#undef __CUPORT_TO_INTEGER

// PTX's spellings of the roundings.
#define __CUPORT_PTX_rn ".rn"
#define __CUPORT_PTX_rz ".rz"
#define __CUPORT_PTX_ru ".rp"
#define __CUPORT_PTX_rd ".rm"

// To float and double. `Wide` is a type that `exactly` takes, and `in` and `out` are constraints.
#define __CUPORT_DIRECT(suffix, mode, name, From, Wide, To, types, in, out, ...)                   \
    __CUPORT_FUNCTION To name##_##suffix(From x) {                                                 \
        if (__cuport_nvidia()) {                                                                   \
            To got;                                                                                \
            asm("/*native*/ cvt" __CUPORT_PTX_##suffix types " %0, %1;" : out(got) : in(x));       \
            return got;                                                                            \
        }                                                                                          \
        if (x != x) return To(x);                                                                  \
        return __cuport::To##_of(__cuport::encode(__cuport::exactly(Wide(x)), __VA_ARGS__, mode)); \
    }
#define __CUPORT_TO_REAL(name, From, Wide, To, ...)         \
    __CUPORT_WRAPPER To name##_rn(From x) { return To(x); } \
    __CUPORT_DIRECTED(__CUPORT_DIRECT, name, From, Wide, To, __VA_ARGS__)
__CUPORT_TO_REAL(__int2float, int, __cuport::i64, float, ".f32.s32", "r", "=f", 8, 23)
__CUPORT_TO_REAL(__uint2float, unsigned, __cuport::u64, float, ".f32.u32", "r", "=f", 8, 23)
__CUPORT_TO_REAL(__ll2float, long long, __cuport::i64, float, ".f32.s64", "l", "=f", 8, 23)
__CUPORT_TO_REAL(__ull2float, unsigned long long, __cuport::u64, float, ".f32.u64", "l", "=f", 8,
                 23)
__CUPORT_TO_REAL(__double2float, double, double, float, ".f32.f64", "d", "=f", 8, 23)
__CUPORT_TO_REAL(__ll2double, long long, __cuport::i64, double, ".f64.s64", "l", "=d", 11, 52)
__CUPORT_TO_REAL(__ull2double, unsigned long long, __cuport::u64, double, ".f64.u64", "l", "=d", 11,
                 52)
#undef __CUPORT_TO_REAL
#undef __CUPORT_DIRECT
__CUPORT_WRAPPER double __int2double_rn(int x) { return x; }
__CUPORT_WRAPPER double __uint2double_rn(unsigned x) { return x; }
