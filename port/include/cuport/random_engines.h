// The states of cuRAND's generators: seeding them, stepping them and skipping ahead.
//
// A step is a linear map T. If x^n leaves the remainder g by T's characteristic polynomial, then T^n is
// g(T), which takes only as many steps as that polynomial's degree.
#pragma once
#pragma GCC system_header
#include "base.h"
#include "random_jumps.h"

// The second value of a normal pair waits in a state for the next call.
struct curandStateXORWOW {
    unsigned d, v[5];
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
};
struct curandStatePhilox4_32_10 {
    // `output` is the block of `ctr`, and `STATE` counts its words that are taken.
    uint4 ctr, output;
    uint2 key;
    unsigned STATE;
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
};
struct curandStateMRG32k3a {
    unsigned s1[3], s2[3];
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
};
typedef curandStateXORWOW curandStateXORWOW_t, curandState_t, curandState;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;
typedef curandStateMRG32k3a curandStateMRG32k3a_t;

#define __CUPORT_RANDOM __CUPORT_HD_FUNCTION

namespace __cuport {

template <class _State> __host__ __device__ inline void forget_normals(_State *state) {
    state->boxmuller_flag = state->boxmuller_flag_double = 0;
    state->boxmuller_extra = 0;
    __builtin_memset(&state->boxmuller_extra_double, 0, sizeof(double));
}

// Marsaglia's XORWOW.

__CUPORT_HD_WRAPPER unsigned xorshift(unsigned oldest, unsigned newest) {
    unsigned mixed = oldest ^ (oldest >> 2);
    return newest ^ (newest << 4) ^ mixed ^ (mixed << 1);
}

// Each hexadecimal digit of the count is one jump of 160 steps.
__CUPORT_RANDOM void xorwow_jump(curandStateXORWOW *state, u64 count, bool is_subsequence) {
    unsigned s0 = state->v[0], s1 = state->v[1], s2 = state->v[2], s3 = state->v[3], s4 = state->v[4];
    for (unsigned place = is_subsequence ? 16 : 0; count != 0; place++, count /= 16) {
        if (count % 16 == 0) continue;
        unsigned t0 = 0, t1 = 0, t2 = 0, t3 = 0, t4 = 0;
        for (unsigned word = 0; word < 5; word++) {
            unsigned terms = xorwow_remainder<>(place * 15 + unsigned(count % 16) - 1, word);
            for (unsigned bit = 0; bit < 32; bit++) {
                unsigned mask = 0u - (terms >> bit & 1), next = xorshift<>(s0, s4);
                t0 ^= s0 & mask, t1 ^= s1 & mask, t2 ^= s2 & mask, t3 ^= s3 & mask, t4 ^= s4 & mask;
                s0 = s1, s1 = s2, s2 = s3, s3 = s4, s4 = next;
            }
        }
        s0 = t0, s1 = t1, s2 = t2, s3 = t3, s4 = t4;
    }
    state->v[0] = s0, state->v[1] = s1, state->v[2] = s2, state->v[3] = s3, state->v[4] = s4;
}

// Philox4x32-10, of Salmon and others.

__CUPORT_RANDOM uint4 philox(uint4 x, uint2 key) {
#pragma unroll
    for (int round = 0; round < 10; round++) {
        u64 p = u64(x.x) * 0xd2511f53u, q = u64(x.z) * 0xcd9e8d57u;
        x.x = unsigned(q >> 32) ^ x.y ^ key.x, x.y = unsigned(q);
        x.z = unsigned(p >> 32) ^ x.w ^ key.y, x.w = unsigned(p);
        key.x += 0x9e3779b9u, key.y += 0xbb67ae85u;
    }
    return x;
}

// Adds to both halves of the counter.
__CUPORT_RANDOM void philox_jump(curandStatePhilox4_32_10 *state, u64 blocks, u64 subsequences) {
    u64 low = (u64(state->ctr.y) << 32 | state->ctr.x) + blocks;
    u64 high = (u64(state->ctr.w) << 32 | state->ctr.z) + subsequences + (low < blocks);
    state->ctr = make_uint4(unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32));
    state->output = philox<>(state->ctr, state->key);
}

// L'Ecuyer's MRG32k3a. Each half is three terms, or a remainder's three coefficients.

template <int _Half> struct mrg_half {
    static constexpr u64 m = _Half ? 4294944443u : 4294967087u;
    // The factors of the terms in the next one. The first is negative.
    static constexpr u64 f0 = _Half ? 1370589 : 810728, f1 = _Half ? 0 : 1403580, f2 = _Half ? 527612 : 0;

    __host__ __device__ static uint3 step(uint3 s) {
        return make_uint3(s.y, s.z, unsigned((f0 * (m - s.x) + f1 * s.y + f2 * s.z) % m));
    }
    __host__ __device__ static uint3 times_x(uint3 g) {
        u64 top = g.z;
        return make_uint3(unsigned(f0 * (m - top) % m), unsigned((g.x + f1 * top) % m),
                          unsigned((g.y + f2 * top) % m));
    }
    __host__ __device__ static unsigned dot(uint3 g, unsigned a, unsigned b, unsigned c) {
        return unsigned(((u64(g.x) * a % m + u64(g.y) * b) % m + u64(g.z) * c) % m);
    }
    __host__ __device__ static uint3 sum(uint3 g, uint3 a, uint3 b, uint3 c) {
        return make_uint3(dot(g, a.x, b.x, c.x), dot(g, a.y, b.y, c.y), dot(g, a.z, b.z, c.z));
    }
    // Makes a jump so many times.
    __host__ __device__ static void jump(unsigned *terms, uint3 g, u64 count) {
        uint3 s = make_uint3(terms[0], terms[1], terms[2]);
        for (; count != 0; count /= 2) {
            if (count % 2 == 1) s = sum(g, s, step(s), step(step(s)));
            g = sum(g, g, times_x(g), times_x(times_x(g)));
        }
        terms[0] = s.x, terms[1] = s.y, terms[2] = s.z;
    }
};

__CUPORT_RANDOM void mrg_jump(curandStateMRG32k3a *state, u64 count, unsigned a, unsigned b, unsigned c,
                              unsigned d, unsigned e, unsigned f) {
    mrg_half<0>::jump(state->s1, make_uint3(a, b, c), count);
    mrg_half<1>::jump(state->s2, make_uint3(d, e, f), count);
}

// From 1 to the first modulus.
__CUPORT_RANDOM unsigned mrg_next(curandStateMRG32k3a *state) {
    uint3 p = mrg_half<0>::step(make_uint3(state->s1[0], state->s1[1], state->s1[2]));
    uint3 q = mrg_half<1>::step(make_uint3(state->s2[0], state->s2[1], state->s2[2]));
    state->s1[0] = p.x, state->s1[1] = p.y, state->s1[2] = p.z;
    state->s2[0] = q.x, state->s2[1] = q.y, state->s2[2] = q.z;
    return p.z - q.z + (p.z > q.z ? 0 : unsigned(mrg_half<0>::m));
}

} // namespace __cuport

/* == cuRAND: kernels == */

__CUPORT_RANDOM unsigned curand(curandStateXORWOW *state) {
    unsigned *v = state->v, next = __cuport::xorshift<>(v[0], v[4]);
    v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4], v[4] = next;
    state->d += 362437;
    return next + state->d;
}
__CUPORT_RANDOM void skipahead(unsigned long long n, curandStateXORWOW *state) {
    __cuport::xorwow_jump<>(state, n, false);
    state->d += 362437 * unsigned(n);
}
__CUPORT_RANDOM void skipahead_sequence(unsigned long long n, curandStateXORWOW *state) {
    __cuport::xorwow_jump<>(state, n, true);
}
__CUPORT_RANDOM void curand_init(unsigned long long seed, unsigned long long subsequence,
                                 unsigned long long offset, curandStateXORWOW *state) {
    unsigned p = (unsigned(seed) ^ 0xaad26b49u) * 1099087573u;
    unsigned q = (unsigned(seed >> 32) ^ 0xf7dcefddu) * 2591861531u;
    unsigned *v = state->v;
    v[0] = 123456789 + p, v[1] = 362436069 ^ p, v[2] = 521288629 + q, v[3] = 88675123 ^ q, v[4] = 5783321 + p;
    state->d = 6615241 + p + q;
    skipahead_sequence<>(subsequence, state);
    skipahead<>(offset, state);
    __cuport::forget_normals(state);
}

__CUPORT_RANDOM unsigned curand(curandStatePhilox4_32_10 *state) {
    unsigned at = state->STATE, x = state->output.x, y = state->output.y, z = state->output.z, w = state->output.w;
    state->STATE = (at + 1) % 4;
    if (at == 3) __cuport::philox_jump<>(state, 1, 0);
    return at == 0 ? x : at == 1 ? y : at == 2 ? z : w;
}
__CUPORT_RANDOM uint4 curand4(curandStatePhilox4_32_10 *state) {
    uint4 old = state->output;
    __cuport::philox_jump<>(state, 1, 0);
    uint4 next = state->output;
    if (state->STATE == 1) return make_uint4(old.y, old.z, old.w, next.x);
    if (state->STATE == 2) return make_uint4(old.z, old.w, next.x, next.y);
    if (state->STATE == 3) return make_uint4(old.w, next.x, next.y, next.z);
    return old;
}
__CUPORT_RANDOM void skipahead(unsigned long long n, curandStatePhilox4_32_10 *state) {
    unsigned words = state->STATE + unsigned(n % 4);
    state->STATE = words % 4;
    __cuport::philox_jump<>(state, n / 4 + words / 4, 0);
}
__CUPORT_RANDOM void skipahead_sequence(unsigned long long n, curandStatePhilox4_32_10 *state) {
    __cuport::philox_jump<>(state, 0, n);
}
__CUPORT_RANDOM void curand_init(unsigned long long seed, unsigned long long subsequence,
                                 unsigned long long offset, curandStatePhilox4_32_10 *state) {
    state->ctr = make_uint4(0, 0, 0, 0);
    state->key = make_uint2(unsigned(seed), unsigned(seed >> 32));
    state->STATE = unsigned(offset % 4);
    __cuport::philox_jump<>(state, offset / 4, subsequence);
    __cuport::forget_normals(state);
}
__CUPORT_RANDOM uint4 curand_Philox4x32_10(uint4 counter, uint2 key) { return __cuport::philox<>(counter, key); }

__CUPORT_RANDOM unsigned curand(curandStateMRG32k3a *state) {
    return unsigned(__cuport::mrg_next<>(state) * 1.000000048662);
}
__CUPORT_RANDOM void skipahead(unsigned long long n, curandStateMRG32k3a *state) {
    __cuport::mrg_jump<>(state, n, 0, 1, 0, 0, 1, 0);
}
__CUPORT_RANDOM void skipahead_subsequence(unsigned long long n, curandStateMRG32k3a *state) {
    __cuport::mrg_jump<>(state, n, __CUPORT_MRG_76);
}
__CUPORT_RANDOM void skipahead_sequence(unsigned long long n, curandStateMRG32k3a *state) {
    __cuport::mrg_jump<>(state, n, __CUPORT_MRG_127);
}
__CUPORT_RANDOM void curand_init(unsigned long long seed, unsigned long long subsequence,
                                 unsigned long long offset, curandStateMRG32k3a *state) {
    const unsigned long long m1 = __cuport::mrg_half<0>::m, m2 = __cuport::mrg_half<1>::m;
    unsigned long long p = 12345ull * (seed == 0 ? 1 : unsigned(seed) ^ 0x55555555u);
    unsigned long long q = 12345ull * (seed == 0 ? 1 : unsigned(seed >> 32) ^ 0xaaaaaaaau);
    state->s1[0] = state->s1[2] = unsigned(p % m1), state->s1[1] = unsigned(q % m1);
    state->s2[0] = state->s2[2] = unsigned(q % m2), state->s2[1] = unsigned(p % m2);
    skipahead_subsequence<>(subsequence, state);
    skipahead<>(offset, state);
    __cuport::forget_normals(state);
}
