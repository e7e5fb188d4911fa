// Rounds a number to any binary floating-point format, in any direction, with integers alone.
#pragma once
#pragma GCC system_header
#include "base.h"

namespace __cuport {

// The number `digits` * 2^`scale`, with a sign. Infinity has a scale beyond every format.
struct exact {
    u64 digits;
    int scale;
    bool negative;
};
constexpr int infinite_scale = 2048;

// The value of a format's bits, which must not be NaN.
__host__ __device__ inline exact decode(u64 bits, int exponent_bits, int fraction_bits) {
    int top = (1 << exponent_bits) - 1, field = int(bits >> fraction_bits) & top;
    u64 one = 1ull << fraction_bits;
    exact number;
    number.digits = (bits & (one - 1)) | (field ? one : 0);
    number.scale = field == top ? infinite_scale : (field ? field : 1) - top / 2 - fraction_bits;
    number.negative = (bits >> (exponent_bits + fraction_bits) & 1) != 0;
    return number;
}
__host__ __device__ __CUPORT_INLINE exact exactly(float x) { return decode(bits_of(x), 8, 23); }
__host__ __device__ __CUPORT_INLINE exact exactly(double x) { return decode(bits_of(x), 11, 52); }
__host__ __device__ inline exact exactly(u64 x) { return exact{x, 0, false}; }
__host__ __device__ inline exact exactly(i64 x) {
    return exact{x < 0 ? 0 - u64(x) : u64(x), 0, x < 0};
}

__host__ __device__ inline bool rounds_outward(bool negative, rounding mode) {
    return mode == (negative ? downward : upward);
}

// The bits below the sign, as if the exponent had no upper limit.
__host__ __device__ inline u64 magnitude(exact number, int exponent_bits, int fraction_bits,
                                         rounding mode) {
    u64 digits = number.digits;
    if (digits == 0) return 0;
    int zeros = __CUPORT_SIDE(__cuport_leading_zeros_u64(digits), __builtin_clzll(digits));
    int lowest = 2 - (1 << (exponent_bits - 1)), exponent = 63 - zeros + number.scale;
    if (exponent < lowest) exponent = lowest;
    // `rest` is the part to drop, as a fraction of the last place that is kept.
    int drop = exponent - fraction_bits - number.scale;
    u64 kept = drop <= 0 ? digits << -drop : drop < 64 ? digits >> drop : 0;
    u64 rest = drop <= 0 ? 0 : drop <= 64 ? digits << (64 - drop) : 1, tie = 1ull << 63;
    bool more = mode == to_nearest ? rest > tie || (rest == tie && (kept & 1))
                                   : rest != 0 && rounds_outward(number.negative, mode);
    return (u64(exponent - lowest) << fraction_bits) + kept + more;
}

// The bits of a number in a format with IEEE 754's infinities.
__host__ __device__ inline u64 encode(exact number, int exponent_bits, int fraction_bits,
                                      rounding mode) {
    u64 size = magnitude(number, exponent_bits, fraction_bits, mode);
    u64 infinity = u64((1 << exponent_bits) - 1) << fraction_bits;
    if (size >= infinity) {
        bool overflows = mode == to_nearest || number.scale == infinite_scale ||
                         rounds_outward(number.negative, mode);
        size = overflows ? infinity : infinity - 1;
    }
    return u64(number.negative) << (exponent_bits + fraction_bits) | size;
}

} // namespace __cuport
