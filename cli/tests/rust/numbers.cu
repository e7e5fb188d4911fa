#include <cuda_fp16.h>
#include <float.h>
#include <stdint.h>

#include <algorithm>

#include "harness.h"

#define SCALE 0.1 // a double, on purpose
#define HALF_COUNT (COUNT / 2)
#define SQUARE(x) ((x) * (x))

typedef float real;

enum Mode { Keep, Flip = 4, Clear };

__constant__ short weights[2][3] = {{1, -2, 3}, {400}};

// Every promotion and conversion that C makes by itself.
__global__ void conversions(const int *ints, const real *floats, int *out, real *result, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out += i * SLOTS;
    result += i * SLOTS;
    int x = ints[i];
    unsigned u = x;
    unsigned char byte = x;
    short small = x >> 3;
    real f = floats[i];

    byte += 200;
    small *= small;
    out[0] = byte + small;
    out[1] = (x < u / 2) + (x < n) * 2 + !x * 4 + ((x > 0) & (u < 1000));
    out[2] = -u >> 7 ^ ~byte << 3;
    out[3] = (long long)x * x >> 20;
    out[4] = (threadIdx.x - 5) / 2;
    out[5] = (threadIdx.x - 5 < 3) + (int)(threadIdx.x - 5) / 2;
    out[6] = (size_t)(threadIdx.x - 1) % 1000 + sizeof(real);
    out[7] = (signed char)(f / 5) + (unsigned)fabsf(f) + (bool)f;
    out[8] = x % 7 - x / 7 + weights[i % 2][i % 3] + (i < HALF_COUNT ? Flip : Clear);
    byte >>= 2;
    byte /= -3 + 5 * (i % 2);
    x /= 2.5;
    u %= n;
    out[9] = byte ^ x ^ u;
    bool flag = false;
    flag |= i & 2;
    out[10] = flag + 'a';

    result[0] = f * SCALE;
    result[1] = f * 0.1f + 1 / 3 + SQUARE(f + 1);
    f += 0.1;
    f /= i + 1;
    f++;
    result[2] = f;
    result[3] = u + (x > 0) * 0.5f + (float)(1ull << i % 60);
    result[4] = i % 2 ? 1 : f;
    result[5] = i == 3 ? -FLT_MAX : i == 4 ? INFINITY : -0.0f;
}

__device__ uint32_t mix(uint32_t h) {
    h ^= h >> 16;
    h *= 0x85ebca6b;
    return h * 16777619u + 0x9e3779b9;
}

__global__ void intrinsics(const int *ints, const float *floats, int *out, float *result, int n) {
    const int i = threadIdx.x + blockDim.x * blockIdx.x;
    int *o = &out[i * SLOTS];
    float *r = &result[i * SLOTS];
    const int x = ints[i], y = ints[n - 1 - i];
    const float f = floats[i], g = floats[n - 1 - i];
    *o++ = mix(x);
    *o++ = __popc(x) + 100 * __clz(x) + 10000 * __ffs(x << 3);
    *o++ = __brev(x) ^ __umulhi(x, y) ^ __mulhi(x, y);
    *o++ = __mul24(x, y) + __umul24(x, y);
    *o++ = __umul64hi((uint64_t)x * y, (uint64_t)y << 20) >> 9;
    *o++ = min(x, y) + max((unsigned)x, 7) + abs(x) + __sad(x, y, 3);
    *o++ = __float2int_rn(f) + __float2int_rd(f) * 1000 + (int)lroundf(g);
    *o++ = __float_as_int(f) ^ *(const int *)&floats[i / 2];
    *o++ = isnan(f) + 2 * signbit(f);
    *r++ = sqrtf(fabsf(f)) + sqrt(2.0 + i);
    *r++ = fmaf(f, g, 1) + __fmul_rn(f, g);
    *r++ = fminf(f, g) + std::max(f, g * 2) + __saturatef(f / 100);
    *r++ = floorf(f) + ceil(g) + rintf(f) + fmodf(f, 3) + copysignf(2, g) + powf(f, 2);
    *r++ = __int_as_float(0x3f800000 | (x & 0xffff));
    __half h = __float2half(f);
    *r++ = __half2float(h * __float2half(0.3f));
}

// Loops and jumps of every kind.
__global__ void control(const int *ints, const float *floats, int *out, float *result, int n) {
    int i, j, k; // as old C declares them
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    int sum = 0, last;
    float total;

    for (i = 0; i < t % 9; i++)
        for (j = i; j <= 10; j += 3) sum += i * j;
    for (i = t; i >= 0; i -= 5) sum ^= ints[i];
    for (i = n - 1; i >= t; --i) sum += i;
    for (unsigned down = t % 5; down > 0; down--) sum = sum * 3 + down;
    for (int wide = t - 2; wide < sizeof(double); wide++) sum += wide;
    for (k = 1; k < t; k *= 2) {
        if (k == 4) continue; /* the step still runs */
        sum += k;
    }
    out[t * SLOTS] = sum + k;

    // The bound changes, so this is not a range.
    int bound = 20;
    for (i = 0; i < bound; i++) bound -= ints[i] & 1;
    out[t * SLOTS + 1] = bound;

    switch (ints[t] & 7) {
    case Keep:
        last = 5;
        break;
    case 1:
    case 2: // falls through
        sum = 17;
    case Flip:
        last = sum;
        if (t % 3 == 0) break;
        last++;
        break;
    default:
        last = -1;
    }
    out[t * SLOTS + 2] = last;

    j = t;
    do {
        if (j % 4 == 1) continue;
        last += j;
    } while (--j > 0 && last < 900);
    while (j++ < 3) last *= 2;
    out[t * SLOTS + 3] = last + j;

    if (t & 1)
        total = floats[t];
    else
        total = 0;
#pragma unroll
    for (int a = 0; a < 4; a++)
        for (int b = 0; b < 4; b++) {
            if (a * b == t % 7) goto found;
            total += a - b;
        }
    total = -total;
found:
    result[t * SLOTS] = total;
    {
        int t = sum & 3; // hides the other
        last = j = t;
    }
    t % 2 && (last += 10, j--);
    out[t * SLOTS + 4 + j % 2 * j % 2]++;
    out[t * SLOTS + 6] = out[t * SLOTS + 7] = last;
    // These may count down, and may shift everything out.
    int step = t % 2 ? -3 : 5;
    for (i = t; i < n; i += step) {
        if (i < 0) break;
        out[t * SLOTS + 8] += i;
    }
    for (unsigned at = t; at < n; at += step) out[t * SLOTS + 9] += at;
    last <<= t % 64;
    out[t * SLOTS + 10] = ((1u << t) - 1) ^ (ints[t] >> t) ^ (1 << t % 32) ^ last;
    assert(t < n && "one thread for each element");
}

MAIN(conversions, intrinsics, control)
