#include <cooperative_groups.h>

#include "harness.h"

#define TILE 8

/* A point with a mass. */
typedef struct __align__(16) {
    float3 position;
    float mass; // in kilograms
    bool is_fixed;
    int links[3];
} Body;

struct range_t {
    float low, high;
    int count = 0;

    __device__ range_t(float first) : low(first), high(first) {}
    __device__ void add(float value) {
        low = fminf(low, value);
        high = fmaxf(high, value);
        ++count;
    }
    __device__ float width() const { return high - low; }
};

__device__ float3 operator+(float3 a, const float3 &b) { return make_float3(a.x + b.x, a.y + b.y, a.z + b.z); }

template <class T, int N> __device__ T sum(const T *values) {
    T total = 0;
    for (int i = 0; i < N; i++) total += values[i];
    return total;
}

__device__ void divide(int a, int b, int *quotient, int &rest, bool *is_exact) {
    *quotient = a / b;
    rest = a % b;
    *is_exact = rest == 0;
}

// It looks before the pointer that it is given.
__device__ float Slope(const float *at, int by = 1) { return at[by] - at[-by]; }

__device__ void order(int &a, int &b) {
    if (a > b) {
        int larger = a;
        a = b;
        b = larger;
    }
}

__global__ void pointers(const int *ints, const float *in, int *out, float *result, int n) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    int *own = out + t * SLOTS;
    float *row = result + t * SLOTS;

    Body body = {{in[t], 1, 2}, 3, t > 5};
    body.position = body.position + make_float3(1, in[0], t);
    for (int *link = body.links; link != body.links + 3; ++link) *link = ints[link - body.links] + t;
    own[0] = sum<int, 3>(body.links) + body.is_fixed;
    row[0] = body.position.x * body.position.z + sum<float, 4>(in + t / 2);

    range_t range(in[t]);
    for (const float *p = in + t, *end = in + n; p < end; p += 16) range.add(*p);
    row[1] = range.width() / range.count;
    if (t > 0 && t < n - 1) row[2] = Slope(&in[t]);

    int quotient;
    bool is_exact;
    divide(ints[t], 3, &quotient, own[1], &is_exact);
    own[2] = is_exact ? quotient : own[1];
    order(own[1], own[2]);
    int &chosen = own[3 + t % 2];
    chosen += 7;

    float4 four = reinterpret_cast<const float4 *>(in)[t / 4];
    four.y = ((float *)&four)[3];
    *(float4 *)(row + 4) = four;
    float kept[4];
    *(float4 *)kept = four;
    row[8] = kept[t % 4];
    if (in != NULL) row[9] = 1;

    size_t pitch = 8 * sizeof(float);
    const float *line = (const float *)((const char *)in + t / 8 * pitch);
    row[10] = line[t % 8] - *(const float *)((const char *)(line + 2) - 2 * pitch / 8);
}

__global__ void tiles(const int *ints, const float *floats, int *out, float *result, int) {
    __shared__ float tile[TILE][TILE + 1];
    __shared__ int even[THREADS], odd[THREADS];
    __shared__ int first;
    int tx = threadIdx.x % TILE, ty = threadIdx.x / TILE;
    int t = blockIdx.x * blockDim.x + threadIdx.x;

    tile[ty][tx] = floats[t];
    if (tx == 0) tile[ty][TILE] = 0;
    if (threadIdx.x == 0) first = ints[t];
    even[threadIdx.x] = ints[t] & 0xff;
    cooperative_groups::this_thread_block().sync();
    const float *all = &tile[0][0];
    result[t] = tile[tx][ty] + all[threadIdx.x];

    // A scan that goes back and forth between two arrays.
    int *from = even, *to = odd;
    for (unsigned step = 1; step < THREADS; step <<= 1) {
        to[threadIdx.x] = from[threadIdx.x] + (threadIdx.x >= step ? from[threadIdx.x - step] : 0);
        __syncthreads();
        int *spare = from;
        from = to;
        to = spare;
    }
    out[t] = from[threadIdx.x] ^ first;
}

__device__ void finish(volatile int *partial, int lane) {
    for (int by = 32; by > 0; by /= 2)
        if (lane < by) partial[lane] += partial[lane + by];
}

__device__ float atomic_max(float *address, float value) {
    int *bits = (int *)address;
    int old = *bits, assumed;
    do {
        assumed = old;
        old = atomicCAS(bits, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
    } while (assumed != old);
    return __int_as_float(old);
}

__global__ void together(const int *ints, const float *floats, int *out, float *result, int n) {
    extern __shared__ char bytes[];
    int *partial = (int *)bytes;
    float *spare = (float *)&partial[THREADS];
    __shared__ unsigned bins[4];
    unsigned lane = threadIdx.x;
    int t = blockIdx.x * blockDim.x + lane;

    if (lane < 4) bins[lane] = 0;
    partial[lane] = ints[t] % 1000;
    spare[lane] = floats[t];
    int positive = __syncthreads_count(ints[t] > 0);
    atomicInc(&bins[ints[t] & 3], 9);
    // The lanes of a warp run in step here.
    if (lane < 32) finish(partial, lane);
    __syncthreads();
    if (lane == 0) atomicAdd(out, partial[0] + positive);
    atomicMax(&out[1], ints[t]);
    atomic_max(result, spare[THREADS - 1 - lane]);
    out[n + t] = bins[lane % 4];

    float value = floats[t];
    for (int by = warpSize / 2; by > 0; by >>= 1) value += __shfl_down_sync(0xffffffff, value, by);
    result[n + t] = value;
    result[2 * n + t] = __shfl_xor_sync(~0u, value, 5, 8) + __shfl_up_sync(~0u, value, 3, 16) +
                        __shfl_sync(~0u, value, 9, 4) + __shfl_down_sync(~0u, value, 2, 4);
    out[2 * n + t] = __ballot_sync(~0u, value > 0) + __any_sync(~0u, ints[t] == 0);
}

MAIN(pointers, tiles, together)
