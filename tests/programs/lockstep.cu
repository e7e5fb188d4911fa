// Lanes that exchange values with no barrier: through shared memory, and through global memory.
// racy: on purpose
#include "check.h"

__device__ void put(int *tile, int at, int value) { tile[at] = value; }

__global__ void exchange(int *out) {
    __shared__ int tile[64], chosen[2], sums[32];
    int t = threadIdx.x, lane = t % 32;
    put(tile, t, 3 * t);
    int mirrored = tile[t - lane + 31 - lane];
    if (lane == 31) chosen[t / 32] = t;
    out[t] = mirrored + 1000 * chosen[t / 32];

    if (t < 32) sums[t] = 1;
    __syncthreads();
    for (int apart = 1; apart < 32; apart *= 2) {
        if (t >= apart && t < 32) sums[t] += sums[t - apart];
        __syncthreads();
    }
    if (t < 32) out[64 + t] = sums[t];
}

__global__ void permute(float4 *out) {
    __shared__ float4 items[32];
    int t = threadIdx.x;
    items[t] = make_float4(t, 0, 0, -t);
    __syncthreads();
    items[(t + 5) % 32] = items[t];
    __syncthreads();
    out[t] = items[t];
}

__global__ void add_up(volatile int *all) {
    volatile int *own = all + 64 * blockIdx.x;
    int t = threadIdx.x;
    for (int apart = 32; apart > 0; apart /= 2)
        if (t < apart) own[t] += own[t + apart];
}

__global__ void gather(int *squares) {
    squares[threadIdx.x] = threadIdx.x * threadIdx.x;
    if (threadIdx.x == 0)
        for (int i = 0; i < blockDim.x; i++) squares[32] += squares[i];
}

int main() {
    int *squares = upload(std::vector<int>(33));
    gather<<<1, 32>>>(squares);
    EXPECT(download(squares + 32, 1)[0] == 10416);

    int *sums = upload(ramp<int>(128));
    add_up<<<2, 32>>>(sums);
    EXPECT(download(sums, 1)[0] == 2016 && download(sums + 64, 1)[0] == 6112);

    int *out = upload(std::vector<int>(96));
    exchange<<<1, 64>>>(out);
    auto got = download(out, 96);
    for (int t = 0; t < 64; t++) EXPECT(got[t] == 3 * (t ^ 31) + 1000 * (t | 31));
    for (int t = 0; t < 32; t++) EXPECT(got[64 + t] == t + 1);

    float4 *items = upload(std::vector<float4>(32));
    permute<<<1, 32>>>(items);
    auto moved = download(items, 32);
    for (int t = 0; t < 32; t++) EXPECT(moved[(t + 5) % 32].x == t && moved[(t + 5) % 32].w == -t);
    return verdict();
}
