// The 16-bit and 8-bit floats, against exact arithmetic that is rounded once.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "table.h"

typedef long double Wide;

// A format's significant bits, the exponent of its least normal number, and its greatest number.
struct Format {
    int digits, lowest;
    Wide greatest;

    Wide near(Wide x, Wide (*whole)(Wide) = rintl) const {
        if (x == 0 || !std::isfinite(x)) return x;
        int last = (ilogbl(x) < lowest ? lowest : ilogbl(x)) - digits + 1;
        Wide result = ldexpl(whole(ldexpl(x, -last)), last);
        if (fabsl(result) <= greatest) return result;
        return copysignl(whole(copysignl(0.75L, x)) != 0 ? INFINITY : greatest, x);
    }
    Wide finite(Wide x) const { return std::isinf(near(x)) ? copysignl(greatest, x) : near(x); }
};
static const Format f16 = {11, -14, 65504}, bf16 = {8, -126, ldexpl(255, 120)};
static const Format e4m3 = {4, -6, 448}, e5m2 = {3, -14, 57344};

// The operands are rounded to the format first, on both sides.
#define ROWS(X, T, T2, name, format)                                                               \
    X(T(a), format.near(a), 0)                                                                     \
    X(__float2##name##_rz(a), format.near(a, truncl), 0)                                           \
    X(__float2##name##_ru(a), format.near(a, ceill), 0)                                            \
    X(__float2##name##_rd(a), format.near(a, floorl), 0)                                           \
    X(__double2##name(a * (1 + 1e-12)), format.near(a * (1 + 1e-12)), 0)                           \
    X(__int2##name##_rn(__float_as_int(a) >> 5), format.near(same_bits<int>(a) >> 5), 0)           \
    X(__int2##name##_rd(__float_as_int(a) >> 16), format.near(same_bits<int>(a) >> 16, floorl), 0) \
    X(__##name##2short_rn(T(a)),                                                                   \
      a != a ? 0 : short(fmaxl(-32768, fminl(32767, rintl(format.near(a))))), 0)                   \
    X(T(a) + T(b), format.near(format.near(a) + format.near(b)), 0)                                \
    X(T(a) * T(b), format.near(format.near(a) * format.near(b)), 0)                                \
    X(__hfma(T(a), T(b), T(c)), format.near(format.near(a) * format.near(b) + format.near(c)), 0)  \
    X(__high2float(__hsub2(T2(T(c), T(a)), T2(T(c), T(b)))),                                       \
      format.near(format.near(a) - format.near(b)), 0)                                             \
    X(__low2float(__hfma2(T2(T(a), T(c)), T2(T(b), T(c)), T2(T(c), T(a)))),                        \
      format.near(format.near(a) * format.near(b) + format.near(c)), 0)                            \
    X(__hmax(T(a), T(b)), fmaxl(format.near(a), format.near(b)), 0.1)                              \
    X(__hadd_sat(T(a), T(b)), fminl(1, fmaxl(0, format.near(format.near(a) + format.near(b)))),    \
      0.1)                                                                                         \
    X(hfloor(-T(a)), floorl(-format.near(a)), 0)                                                   \
    X((T(a) < T(b)) + 2 * (T(a) != T(b)) + 4 * __hne(T(a), T(b)) + 8 * __hisinf(T(a)),             \
      (format.near(a) < format.near(b)) + 2 * (format.near(a) != format.near(b)) +                 \
          4 * std::islessgreater(format.near(a), format.near(b)) +                                 \
          (std::isinf(format.near(a)) ? (a < 0 ? -8 : 8) : 0),                                     \
      0)

// These need be right only to the last bit but one, which is 2^13 ulps of a float.
#define HALVES(X)                                             \
    ROWS(X, __half, __half2, half, f16)                       \
    X(__half(a) / __half(3), f16.near(f16.near(a) / 3), 8192) \
    X(hsqrt(__half(a)), f16.near(sqrtl(f16.near(a))), 8192)   \
    X(float(__nv_fp8_e4m3(a)), e4m3.finite(a), 0)             \
    X(float(__nv_fp8_e5m2(a)), e5m2.finite(a), 0)             \
    X(float4(__nv_fp8x4_e4m3(make_float4(c, c, a, b))).z, e4m3.finite(a), 0)
#define BRAINS(X) ROWS(X, __nv_bfloat16, __nv_bfloat162, bfloat16, bf16)
TABLE(halves, float, float, HALVES)
TABLE(brains, float, float, BRAINS)

struct Sums {
    __half2 pair;
    __half halves[2];
    __nv_bfloat16 brains[2];
};

__global__ void together(Sums *sums, __half2 *moved) {
    int t = threadIdx.x;
    atomicAdd(&sums->pair, __floats2half2_rn(1, -2));
    atomicAdd(&sums->halves[t % 2], __half(t));
    atomicAdd(&sums->brains[1], __nv_bfloat16(0.5f));
    moved[t] = __shfl_xor_sync(~0u, make_half2(t, __shfl_down_sync(~0u, __half(t), 2)), 1);
}

int main() {
    // In the first two, a * b lies midway between two numbers and c decides.
    std::vector<float> given = {33,    65,    1e-7f, 17,  17, 1e-9f, 65520,     1,    0,
                                3e-8f, -1,    0,     NAN, 1,  0,     -INFINITY, 2,    1,
                                -0.0f, -0.0f, 0,     464, 1,  1,     2049,      2051, 1};
    std::vector<float> inputs = triples(given, 48, [](u64 bits) {
        return std::ldexp(fraction(bits) - 0.5, int(bits % 4 ? bits % 9 : bits % 41 - 22));
    });
    halves(inputs);
    brains(inputs);
    for (float x : inputs) {
        EXPECT(agrees<float>(__half2float(__float2half(x)), f16.near(x), 0));
        EXPECT(agrees<float>(__bfloat162float(__float2bfloat16(x)), bf16.near(x), 0));
    }

    Sums *sums = upload(std::vector<Sums>(1));
    __half2 *moved = upload(std::vector<__half2>(32));
    together<<<1, 32>>>(sums, moved);
    Sums got = download(sums, 1)[0];
    EXPECT(float(got.pair.x) == 32 && float(got.pair.y) == -64);
    EXPECT(float(got.halves[0]) == 240 && float(got.halves[1]) == 256);
    EXPECT(float(got.brains[0]) == 0 && float(got.brains[1]) == 16);
    std::vector<__half2> pairs = download(moved, 32);
    for (int t = 0; t < 32; t++)
        EXPECT(float(pairs[t].x) == (t ^ 1) && float(pairs[t].y) == (t ^ 1) + 2 * (t < 30));
    return verdict();
}
