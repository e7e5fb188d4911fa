// The integer, SIMD and DPX intrinsics, against plain loops.
#include <algorithm>

#include "table.h"

static u64 both(unsigned low, unsigned high) { return u64(high) << 32 | low; }
static i64 extended(u64 x, int bits) { return i64(x << (64 - bits)) >> (64 - bits); }

static u64 reversed(u64 x, int bits) {
    u64 result = 0;
    for (int at = 0; at < bits; at++) result = result << 1 | (x >> at & 1);
    return result;
}

static unsigned permuted(u64 bytes, unsigned selector) {
    unsigned result = 0;
    for (int at = 0; at < 4; at++)
        result |= unsigned(bytes >> 8 * (selector >> 4 * at & 7) & 0xff) << 8 * at;
    return result;
}

static unsigned nth_set(unsigned mask, int base, int count) {
    for (int at = base; at < 32; at++) {
        if ((mask >> at & 1) && --count == 0) return at;
    }
    return ~0u;
}

template <class Lane> int lane(unsigned word, int at) {
    return Lane(word >> 8 * sizeof(Lane) * at);
}
template <class Lane> int clamp(int x) {
    return std::min<int>(std::max<int>(x, std::numeric_limits<Lane>::min()),
                         std::numeric_limits<Lane>::max());
}
template <class Lane, class Function>
unsigned lanewise(unsigned a, unsigned b, unsigned c, Function function) {
    Lane result[4 / sizeof(Lane)];
    for (size_t at = 0; at < 4 / sizeof(Lane); at++) {
        result[at] = Lane(function(lane<Lane>(a, at), lane<Lane>(b, at), lane<Lane>(c, at)));
    }
    unsigned word;
    memcpy(&word, result, 4);
    return word;
}
template <class A, class B> unsigned dot(unsigned a, unsigned b, unsigned sum) {
    for (size_t at = 0; at < 4 / sizeof(A); at++) sum += lane<A>(a, at) * lane<B>(b, at);
    return sum;
}

#define SCALAR(X)                                                                       \
    X(__popc(a), __builtin_popcount(a), 0)                                              \
    X(__popcll(wide), __builtin_popcountll(both(a, b)), 0)                              \
    X(__clz(a), a ? __builtin_clz(a) : 32, 0)                                           \
    X(__clzll(wide), a | b ? __builtin_clzll(both(a, b)) : 64, 0)                       \
    X(__ffs(a), __builtin_ffs(a), 0)                                                    \
    X(__ffsll(wide), __builtin_ffsll(both(a, b)), 0)                                    \
    X(__brev(a), reversed(a, 32), 0)                                                    \
    X(__brevll(wide), reversed(both(a, b), 64), 0)                                      \
    X(__mulhi(a, b), i64(int(a)) * int(b) >> 32, 0)                                     \
    X(__umulhi(a, b), u64(a) * b >> 32, 0)                                              \
    X(__mul64hi(wide, ~wide), __int128(i64(both(a, b))) * i64(~both(a, b)) >> 64, 0)    \
    X(__umul64hi(wide, ~wide), (unsigned __int128)both(a, b) * ~both(a, b) >> 64, 0)    \
    X(__mul24(a, b), int(extended(a, 24) * extended(b, 24)), 0)                         \
    X(__umul24(a, b), (a & 0xffffff) * (b & 0xffffff), 0)                               \
    X(__hadd(int(a), int(b)), (i64(int(a)) + int(b)) >> 1, 0)                           \
    X(__rhadd(a, b), (i64(int(a)) + int(b) + 1) >> 1, 0)                                \
    X(__uhadd(a, b), (u64(a) + b) >> 1, 0)                                              \
    X(__urhadd(a, b), (u64(a) + b + 1) >> 1, 0)                                         \
    X(__sad(a, b, c), unsigned(std::abs(i64(int(a)) - int(b)) + c), 0)                  \
    X(__usad(a, b, c), unsigned(std::abs(i64(a) - b) + c), 0)                           \
    X(__byte_perm(a, b, c & 0x7777), permuted(both(a, b), c), 0)                        \
    X(__fns(a, b % 32, 1 + c % 8), nth_set(a, b % 32, 1 + c % 8), 0)                    \
    X(__funnelshift_l(a, b, c), both(a, b) << c % 32 >> 32, 0)                          \
    X(__funnelshift_lc(a, b, c % 64), both(a, b) << std::min(c % 64, 32u) >> 32, 0)     \
    X(__funnelshift_r(a, b, c), unsigned(both(a, b) >> c % 32), 0)                      \
    X(__funnelshift_rc(a, b, c % 64), unsigned(both(a, b) >> std::min(c % 64, 32u)), 0) \
    X(__dp4a(int(a), int(b), int(c)), int((dot<signed char, signed char>(a, b, c))), 0) \
    X(__dp4a(a, b, c), (dot<unsigned char, unsigned char>(a, b, c)), 0)                 \
    X(__dp2a_lo(int(a), int(b), int(c)), int((dot<short, signed char>(a, b, c))), 0)    \
    X(__dp2a_hi(a, b, c), (dot<unsigned short, unsigned char>(a, b >> 16, c)), 0)       \
    X(min(int(a), b), std::min(a, b), 0)                                                \
    X(max(int(a), int(b)), std::max(int(a), int(b)), 0)                                 \
    X(abs(int(a) / 2) - 1, std::abs(int(a) / 2) - 1, 0)                                 \
    X(llabs(i64(wide) / 2), std::abs(i64(both(a, b)) / 2), 0)
#define wide (u64(b) << 32 | a)

#define EACH(Lane, value)                             \
    lanewise<Lane>(a, b, c, [](int x, int y, int z) { \
        typedef Lane L;                               \
        (void)L(x + y + z);                           \
        return value;                                 \
    })
#define SIMD(X, name, sign, arguments, value)        \
    X(name##2 arguments, EACH(sign short, value), 0) \
    X(name##4 arguments, EACH(sign char, value), 0)
#define PACKED(X)                                                                                  \
    SIMD(X, __vadd, signed, (a, b), x + y)                                                         \
    SIMD(X, __vsub, signed, (a, b), x - y)                                                         \
    SIMD(X, __vaddss, signed, (a, b), clamp<L>(x + y))                                             \
    SIMD(X, __vsubus, unsigned, (a, b), clamp<L>(x - y))                                           \
    SIMD(X, __vabs, signed, (a), std::abs(x))                                                      \
    SIMD(X, __vabsss, signed, (a), clamp<L>(std::abs(x)))                                          \
    SIMD(X, __vneg, signed, (a), -x)                                                               \
    SIMD(X, __vnegss, signed, (a), clamp<L>(-x))                                                   \
    SIMD(X, __vavgs, signed, (a, b), std::lround((x + y) / 2.0))                                   \
    SIMD(X, __vavgu, unsigned, (a, b), (x + y + 1) / 2)                                            \
    SIMD(X, __vhaddu, unsigned, (a, b), (x + y) / 2)                                               \
    SIMD(X, __vabsdiffs, signed, (a, b), std::abs(x - y))                                          \
    SIMD(X, __vmaxu, unsigned, (a, b), std::max(x, y))                                             \
    SIMD(X, __vcmpeq, signed, (a, b), -(x == y))                                                   \
    SIMD(X, __vcmplts, signed, (a, b), -(x < y))                                                   \
    SIMD(X, __vsetgeu, unsigned, (a, b), x >= y)                                                   \
    X(__vsadu4(a, b),                                                                              \
      (dot<unsigned char, unsigned char>(EACH(unsigned char, std::abs(x - y)), 0x01010101, 0)), 0) \
    X(__vimax3_s16x2_relu(a, b, c), EACH(short, std::max({x, y, z, 0})), 0)                        \
    X(__viaddmin_u16x2(a, b, c), EACH(unsigned short, std::min<int>(L(x + y), z)), 0)              \
    X(__viaddmax_s32(a, b, c), std::max(int(a + b), int(c)), 0)

TABLE(scalar, unsigned, i64, SCALAR)
TABLE(packed, unsigned, unsigned, PACKED)

int main() {
    scalar(words(64));
    packed(words(32));
    return verdict();
}
