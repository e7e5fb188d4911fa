// Compares expressions on the device with others on the host, over many inputs.
//
// A table is a macro that calls X(on_device, on_host, ulps) for each row, with expressions in a, b
// and c. TABLE(name, In, Out, ROWS) defines a kernel, and `name(inputs)` to check it on each
// triple.
#pragma once
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "check.h"

typedef long long i64;
typedef unsigned long long u64;

template <class To, class From> To same_bits(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// With no tolerance, zeros must agree in sign.
template <class T> bool agrees(T got, T want, double ulps) {
    if (got == want) return ulps > 0 || std::signbit(double(got)) == std::signbit(double(want));
    if (got != got || want != want) return got != got && want != want;
    double unit =
        std::fmax(std::ldexp(double(std::numeric_limits<T>::epsilon()), std::ilogb(double(want))),
                  double(std::numeric_limits<T>::denorm_min()));
    return ulps > 0 && std::isfinite(double(want)) &&
           std::fabs(double(got) - double(want)) <= ulps * unit;
}

template <class In, class Out>
void compare(const char *row, const In *in, Out got, Out want, double ulps) {
    if (agrees(got, want, ulps) || failures++ >= 20) return;
    printf("%s with %.20Lg, %.20Lg, %.20Lg gave %.20Lg, not %.20Lg\n", row, (long double)in[0],
           (long double)in[1], (long double)in[2], (long double)got, (long double)want);
}

#define ROW_COUNT(on_device, on_host, ulps) +1
#define ROW_ON_DEVICE(on_device, on_host, ulps) *out++ = on_device;
#define ROW_ON_HOST(on_device, on_host, ulps) \
    compare(#on_device, in, *out++, Result(on_host), ulps);

#define TABLE(name, In, Out, ROWS)                                  \
    __global__ void name##_kernel(const In *in, Out *out) {         \
        in += 3 * threadIdx.x;                                      \
        out += (0 ROWS(ROW_COUNT)) * threadIdx.x;                   \
        In a = in[0], b = in[1], c = in[2];                         \
        (void)a, (void)b, (void)c;                                  \
        ROWS(ROW_ON_DEVICE)                                         \
    }                                                               \
    static void name(const std::vector<In> &inputs) {               \
        typedef Out Result;                                         \
        size_t count = inputs.size() / 3, rows = 0 ROWS(ROW_COUNT); \
        Out *results = upload(std::vector<Out>(count * rows));      \
        name##_kernel<<<1, count>>>(upload(inputs), results);       \
        std::vector<Out> got = download(results, count * rows);     \
        const Out *out = got.data();                                \
        for (const In *in = inputs.data(); count-- > 0; in += 3) {  \
            In a = in[0], b = in[1], c = in[2];                     \
            (void)a, (void)b, (void)c;                              \
            ROWS(ROW_ON_HOST)                                       \
        }                                                           \
    }

// The given triples, and then triples of `next(bits)` for seeded random bits, up to `count` in all.
template <class T, class Next>
std::vector<T> triples(std::vector<T> given, size_t count, Next next) {
    std::mt19937_64 random(1);
    while (given.size() < 3 * count) given.push_back(T(next(random())));
    return given;
}

// A number from 0 up to 1.
inline double fraction(u64 bits) { return double(bits >> 11) / 9007199254740992.0; }

// Words, of which many have bytes at their limits.
inline std::vector<unsigned> words(size_t count) {
    std::vector<unsigned> edges = {0,  0,          0,          ~0u, ~0u, ~0u, 0x80000000, ~0u,
                                   32, 0x7fffffff, 0x80000000, 31,  1,   33,  64};
    return triples(edges, count, [](u64 bits) {
        const unsigned limits[] = {0, 0x7f, 0x80, 0xff};
        unsigned word = unsigned(bits);
        for (int at = 0; at < 32; at += 8) {
            if (bits >> (32 + at) & 4)
                word = (word & ~(0xffu << at)) | limits[bits >> (32 + at) & 3] << at;
        }
        return word;
    });
}
