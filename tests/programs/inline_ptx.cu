// The forms of inline PTX, against plain C++.
#include <algorithm>

#include "table.h"

// Functions of three words, which some instructions read as floats.
#define WORD(name, text)                                           \
    __device__ unsigned name(unsigned a, unsigned b, unsigned c) { \
        unsigned d;                                                \
        asm volatile(text : "=r"(d) : "r"(a), "r"(b), "r"(c));     \
        return d;                                                  \
    }
WORD(mad_hi, "mad.hi.s32 %0, %1, %2, %3;")
WORD(mul24_hi, "mul24.hi.u32 %0, %1, %2;")
WORD(add_sat, "add.sat.s32 %0, %1, %2;")
WORD(remainder_of, "{ .reg .u32 t; or.b32 t, %2, 1; rem.u32 %0, %1, t; }")
WORD(sad, "sad.s32 %0, %1, %2, %3;")
WORD(dp4a, "dp4a.u32.s32 %0, %1, %2, %3;")
WORD(majority, "lop3.b32 %0, %1, %2, %3, 0xe8;")
WORD(choose, "lop3.b32 %0, %1, %2, %3, 0xca;")
WORD(shr, "shr.s32 %0, %1, %2;")
WORD(shf, "shf.r.clamp.b32 %0, %1, %2, %3;")
WORD(bfe, "bfe.s32 %0, %1, %2, %3;")
WORD(bfi, "bfi.b32 %0, %1, %2, %3, 9;")
WORD(bfind, "bfind.s32 %0, %1;")
WORD(prmt, "prmt.b32 %0, %1, %2, %3;")
WORD(swap_bytes, "prmt.b32 %0, %1, 0, 0x0123;")
WORD(swap_halves, "{ .reg .b16 h<2>; mov.b32 {h0, h1}, %1; mov.b32 %0, {h1, h0}; }")
WORD(guarded, "{ .reg .pred p, q; .reg .u32 t; setp.lt.s32 p|q, %1, %2; @p add.u32 t, %3, 1; @!p "
              "neg.s32 t, %3;"
              " selp.b32 %0, t, 7, p; @q mov.u32 %0, t; }")
WORD(unordered, "set.ltu.u32.f32 %0, %1, %2;")
WORD(to_byte, "cvt.sat.u8.s32 %0, %1;")
WORD(to_floor, "cvt.rmi.s32.f32 %0, %1;")
WORD(half_fma, "fma.rn.f16x2 %0, %1, %2, %3;")
WORD(below, "{ .reg .u32 t; mov.u32 t, %%lanemask_lt; popc.b32 t, t; mov.u32 %0, %%laneid; add.u32 "
            "%0, %0, t; }")
WORD(shuffled, "{ .reg .pred p; .reg .u32 t; shfl.sync.up.b32 t|p, %1, 3, 0x1800, 0xffffffff; "
               "selp.u32 %0, t, 99, p; }")
WORD(voted, "{ .reg .pred p; setp.lo.u32 p, %1, 5; vote.sync.ballot.b32 %0, p, 0xffffffff; }")

__device__ u64 carried(unsigned a, unsigned b, unsigned c) {
    unsigned low, high = c;
    asm volatile("mad.lo.cc.u32 %0, %1, %2, %3;" : "=r"(low) : "r"(a), "r"(b), "r"(c));
    asm volatile("madc.hi.u32 %0, %1, %2, %0;" : "+r"(high) : "r"(a), "r"(b));
    asm("sub.cc.u32 %0, %0, %2;\n\tsubc.u32 %1, %1, %3;" : "+r"(low), "+r"(high) : "r"(a), "n"(2));
    u64 whole;
    asm("mov.b64 %0, {%1, %2};" : "=l"(whole) : "r"(low), "r"(high));
    return whole;
}

static int field(int a, unsigned start, unsigned length) {
    unsigned result = 0;
    for (unsigned at = 0; at < 32 && length > 0; at++) {
        result |= unsigned(a >> std::min({start + at, start + length - 1, 31u}) & 1) << at;
    }
    return result;
}

static unsigned permuted(u64 bytes, unsigned selector) {
    unsigned result = 0;
    for (int at = 0; at < 4; at++, selector >>= 4) {
        signed char byte = bytes >> 8 * (selector & 7);
        result |= unsigned((selector & 8 ? byte >> 7 : byte) & 0xff) << 8 * at;
    }
    return result;
}

static unsigned mixed_dot(unsigned a, unsigned b, unsigned sum) {
    for (int at = 0; at < 32; at += 8) sum += (a >> at & 0xff) * (signed char)(b >> at);
    return sum;
}

#define ON(name) name(a, b, c)
#define REAL(word) same_bits<float>(word)
#define LANE unsigned((in - inputs.data()) / 3 % 32)
#define WORDS(X)                                                                                   \
    X(ON(mad_hi), unsigned(i64(int(a)) * int(b) >> 32) + c, 0)                                     \
    X(ON(mul24_hi), u64(a & 0xffffff) * (b & 0xffffff) >> 16, 0)                                   \
    X(ON(add_sat), unsigned(std::min<i64>(INT_MAX, std::max<i64>(INT_MIN, i64(int(a)) + int(b)))), \
      0)                                                                                           \
    X(ON(remainder_of), a % (b | 1), 0)                                                            \
    X(ON(sad), unsigned(std::abs(i64(int(a)) - int(b)) + c), 0)                                    \
    X(ON(dp4a), mixed_dot(a, b, c), 0)                                                             \
    X(ON(majority), (a & b) | (a & c) | (b & c), 0)                                                \
    X(ON(choose), (a & b) | (~a & c), 0)                                                           \
    X(shr(a, b % 64, 0), unsigned(int(a) >> std::min(b % 64, 31u)), 0)                             \
    X(shf(a, b, c % 64), unsigned((u64(b) << 32 | a) >> std::min(c % 64, 32u)), 0)                 \
    X(bfe(a, b % 40, c % 40), unsigned(field(a, b % 40, c % 40)), 0)                               \
    X(bfi(a, b, c % 40), unsigned((b & ~(511ull << c % 40)) | u64(a & 511) << c % 40), 0)          \
    X(ON(bfind), unsigned(30 - __builtin_clrsb(a)), 0)                                             \
    X(ON(prmt), permuted(u64(b) << 32 | a, c), 0)                                                  \
    X(ON(swap_bytes), __builtin_bswap32(a), 0)                                                     \
    X(ON(swap_halves), a << 16 | a >> 16, 0)                                                       \
    X(ON(guarded), int(a) < int(b) ? c + 1 : -c, 0)                                                \
    X(ON(unordered), REAL(a) >= REAL(b) ? 0 : ~0u, 0)                                              \
    X(to_byte(int(a) >> 22, 0, 0), std::min(255, std::max(0, int(a) >> 22)), 0)                    \
    X(ON(to_floor),                                                                                \
      REAL(a) != REAL(a) ? 0 : unsigned(int(fmin(fmax(floor(REAL(a)), INT_MIN), INT_MAX))), 0)     \
    X(half_fma(0x50204000, 0x54104200, 0x00013c00), 0x68314700, 0)                                 \
    X(ON(carried), u64(a) * b + c + (u64(c) << 32) - a - (2ull << 32), 0)                          \
    X(ON(below), 2 * LANE, 0)                                                                      \
    X(shuffled(threadIdx.x % 32, 0, 0), LANE % 8 >= 3 ? LANE - 3 : 99, 0)                          \
    X(voted(threadIdx.x % 32, 0, 0), 31, 0)
TABLE(on_words, unsigned, u64, WORDS)

#define FLOAT(name, text)                              \
    __device__ float name(float a, float b, float c) { \
        float d;                                       \
        asm(text : "=f"(d) : "f"(a), "f"(b), "f"(c));  \
        return d;                                      \
    }
FLOAT(fused, "fma.rn.f32 %0, %1, %2, %3;")
FLOAT(clamped, "mul.sat.f32 %0, %1, 0f40000000;")
FLOAT(flushed, "mul.ftz.f32 %0, %1, 1e-39;")
FLOAT(power, "ex2.approx.ftz.f32 %0, %1;")
FLOAT(inverse, "rcp.approx.ftz.f32 %0, %1;")
FLOAT(through_half, "{ .reg .f16 h; cvt.rn.f16.f32 h, %1; cvt.f32.f16 %0, h; }")
#define FLOATS(X)                                          \
    X(ON(fused), std::fma(a, b, c), 0)                     \
    X(ON(clamped), std::fmin(std::fmax(2 * a, 0), 1), 0.1) \
    X(ON(flushed), a * 0, 0)                               \
    X(ON(power), exp2l(a), 4)                              \
    X(ON(inverse), 1 / a, 4)                               \
    X(ON(through_half), ldexp(rint(ldexp(a, 10 - ilogb(a))), ilogb(a) - 10), 0)
TABLE(on_floats, float, float, FLOATS)

__global__ void on_memory(const int *in, int *out) {
    int x, y, z, w, byte, old;
    asm volatile("prefetch.global.L2 [%0]; // a hint\n" ::"l"(in));
    asm volatile("ld.global.nc.v4.s32 {%0, %1, %2, %3}, [%4+16];"
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                 : "l"(in));
    asm volatile("ld.volatile.global.s8 %0, [%1+1];" : "=r"(byte) : "l"(in));
    if (threadIdx.x == 0) {
        asm volatile("st.global.cg.v2.s32 [%0], {%1, %2};" ::"l"(out), "r"(x + y), "r"(z * w)
                     : "memory");
        asm volatile("st.release.gpu.s32 [%0], %1;" ::"l"(out + 2), "r"(byte) : "memory");
    }
    asm volatile("" ::: "memory");
    asm volatile("red.global.add.s32 [%0+12], 2;" ::"l"(out) : "memory");
    asm volatile("membar.gl; bar.sync 0;" ::: "memory");
    asm volatile("atom.global.max.s32 %0, [%1], %2;" : "=r"(old) : "l"(out + 3), "r"(0) : "memory");
    out[4 + threadIdx.x] = old;
    if (old == 0) asm volatile("trap;");
}

int main() {
    on_words(words(64));
    on_floats(triples<float>({}, 32, [](u64 bits) { return 4 * fraction(bits) - 2; }));
    int *out = upload(std::vector<int>(7));
    on_memory<<<1, 3>>>(upload(std::vector<int>{0xfe00, 0, 0, 0, 1, 2, 3, 4}), out);
    EXPECT(download(out, 7) == (std::vector<int>{3, 12, -2, 6, 6, 6, 6}));
    return verdict();
}
