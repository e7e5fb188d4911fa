// The integer intrinsics.
#pragma once
#pragma GCC system_header
#include "base.h"

__CUPORT_WRAPPER int __popc(unsigned x) { return __cuport_count_ones_u32(x); }
__CUPORT_WRAPPER int __popcll(unsigned long long x) { return __cuport_count_ones_u64(x); }
__CUPORT_WRAPPER int __clz(int x) { return __cuport_leading_zeros_u32(x); }
__CUPORT_WRAPPER int __clzll(long long x) { return __cuport_leading_zeros_u64(x); }
__CUPORT_WRAPPER int __ffs(int x) { return 32 - __cuport_leading_zeros_u32(x & (0u - x)); }
__CUPORT_WRAPPER int __ffsll(long long x) {
    return 64 - __cuport_leading_zeros_u64(x & (0ull - x));
}
__CUPORT_WRAPPER unsigned __brev(unsigned x) { return __cuport_reverse_bits_u32(x); }
__CUPORT_WRAPPER unsigned long long __brevll(unsigned long long x) {
    return __cuport_reverse_bits_u64(x);
}

__CUPORT_WRAPPER int __mulhi(int x, int y) { return __cuport_mul_hi_i32(x, y); }
__CUPORT_WRAPPER unsigned __umulhi(unsigned x, unsigned y) { return __cuport_mul_hi_u32(x, y); }
__CUPORT_WRAPPER long long __mul64hi(long long x, long long y) { return __cuport_mul_hi_i64(x, y); }
__CUPORT_WRAPPER unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return __cuport_mul_hi_u64(x, y);
}
__CUPORT_FUNCTION int __mul24(int x, int y) {
    return unsigned(int(unsigned(x) << 8) >> 8) * unsigned(int(unsigned(y) << 8) >> 8);
}
__CUPORT_FUNCTION unsigned __umul24(unsigned x, unsigned y) {
    return (x & 0xffffff) * (y & 0xffffff);
}

// Means that cannot overflow, rounded down, or up where the name has an r.
__CUPORT_FUNCTION int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__CUPORT_FUNCTION int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__CUPORT_FUNCTION unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__CUPORT_FUNCTION unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }

__CUPORT_FUNCTION unsigned __sad(int x, int y, unsigned sum) {
    return sum + (x > y ? unsigned(x) - y : unsigned(y) - x);
}
__CUPORT_FUNCTION unsigned __usad(unsigned x, unsigned y, unsigned sum) {
    return sum + (x > y ? x - y : y - x);
}

// The position of the set bit that is `offset` such bits on from `base`, which counts as the first.
__CUPORT_FUNCTION unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return base < 32 && (mask >> base & 1) ? base : ~0u;
    int step = offset > 0 ? 1 : -1;
    for (unsigned at = base; at < 32; at += step) {
        if (mask >> at & 1) offset -= step;
        if (offset == 0) return at;
    }
    return ~0u;
}

__CUPORT_FUNCTION unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
    unsigned picked = 0;
    if (__cuport_nvidia()) {
        asm("/*native*/ prmt.b32 %0, %1, %2, %3;"
            : "=r"(picked)
            : "r"(x), "r"(y), "r"(selector & 0x7777));
        return picked;
    }
    __cuport::u64 bytes = __cuport::u64(y) << 32 | x;
#pragma unroll
    for (int i = 0; i < 4; i++)
        picked |= (unsigned(bytes >> 8 * (selector >> 4 * i & 7)) & 0xff) << 8 * i;
    return picked;
}

#define __CUPORT_FUNNEL(name, form, count, shifted)                                \
    __CUPORT_FUNCTION unsigned name(unsigned low, unsigned high, unsigned shift) { \
        if (__cuport_nvidia()) {                                                   \
            unsigned got;                                                          \
            asm("/*native*/ shf." form ".b32 %0, %1, %2, %3;"                      \
                : "=r"(got)                                                        \
                : "r"(low), "r"(high), "r"(shift));                                \
            return got;                                                            \
        }                                                                          \
        __cuport::u64 both = __cuport::u64(high) << 32 | low;                      \
        shift = count;                                                             \
        return shifted;                                                            \
    }
__CUPORT_FUNNEL(__funnelshift_l, "l.wrap", shift & 31, both << shift >> 32)
__CUPORT_FUNNEL(__funnelshift_lc, "l.clamp", __cuport_min_u32(shift, 32), both << shift >> 32)
__CUPORT_FUNNEL(__funnelshift_r, "r.wrap", shift & 31, both >> shift)
__CUPORT_FUNNEL(__funnelshift_rc, "r.clamp", __cuport_min_u32(shift, 32), both >> shift)
#undef __CUPORT_FUNNEL

__CUPORT_HD_FUNCTION unsigned short __nv_bswap16(unsigned short x) { return x << 8 | x >> 8; }
__CUPORT_HD_FUNCTION unsigned __nv_bswap32(unsigned x) {
    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}
__CUPORT_HD_FUNCTION unsigned long long __nv_bswap64(unsigned long long x) {
    return __cuport::u64(__nv_bswap32(unsigned(x))) << 32 | __nv_bswap32(unsigned(x >> 32));
}

// Dot products of `count` lanes of `a` with as many bytes of `b`, from the byte `first` on.
#define __CUPORT_DOT(name, form, T, Lane, Byte, count, first)                                    \
    __CUPORT_FUNCTION T name(T a, T b, T sum) {                                                  \
        unsigned total = sum;                                                                    \
        if (__cuport_nvidia()) {                                                                 \
            asm("/*native*/ " form " %0, %1, %2, %3;" : "=r"(total) : "r"(a), "r"(b), "r"(sum)); \
            return total;                                                                        \
        }                                                                                        \
        _Pragma("unroll") for (int i = 0; i < count; i++) {                                      \
            total += (Lane)(a >> 32 / count * i) * (Byte)(b >> 8 * (first + i));                 \
        }                                                                                        \
        return total;                                                                            \
    }
#define __CUPORT_DOTS(types, T, Short, Byte, Short2, Byte4)                      \
    __CUPORT_DOT(__dp4a, "dp4a" types, T, Byte, Byte, 4, 0)                      \
    __CUPORT_DOT(__dp2a_lo, "dp2a.lo" types, T, Short, Byte, 2, 0)               \
    __CUPORT_DOT(__dp2a_hi, "dp2a.hi" types, T, Short, Byte, 2, 2)               \
    __CUPORT_WRAPPER T __dp4a(Byte4 a, Byte4 b, T sum) {                         \
        return __dp4a<>(T(__cuport::packed(a)), T(__cuport::packed(b)), sum);    \
    }                                                                            \
    __CUPORT_WRAPPER T __dp2a_lo(Short2 a, Byte4 b, T sum) {                     \
        return __dp2a_lo<>(T(__cuport::packed(a)), T(__cuport::packed(b)), sum); \
    }                                                                            \
    __CUPORT_WRAPPER T __dp2a_hi(Short2 a, Byte4 b, T sum) {                     \
        return __dp2a_hi<>(T(__cuport::packed(a)), T(__cuport::packed(b)), sum); \
    }
namespace __cuport {
__device__ inline unsigned packed(uchar4 v) {
    return v.x | v.y << 8 | v.z << 16 | unsigned(v.w) << 24;
}
__device__ inline unsigned packed(char4 v) { return packed(make_uchar4(v.x, v.y, v.z, v.w)); }
__device__ inline unsigned packed(ushort2 v) { return v.x | unsigned(v.y) << 16; }
__device__ inline unsigned packed(short2 v) { return packed(make_ushort2(v.x, v.y)); }
} // namespace __cuport
__CUPORT_DOTS(".s32.s32", int, short, signed char, short2, char4)
__CUPORT_DOTS(".u32.u32", unsigned, unsigned short, unsigned char, ushort2, uchar4)
#undef __CUPORT_DOTS
#undef __CUPORT_DOT
