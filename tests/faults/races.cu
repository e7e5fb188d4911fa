// Accesses that nothing orders, and their like that something does.
#include "cases.h"

__global__ void reverse(int *data) {
    __shared__ int tile[64];
    tile[threadIdx.x] = data[threadIdx.x];      // no_barrier: race
    data[threadIdx.x] = tile[63 - threadIdx.x]; // no_barrier: race
}
__global__ void reuse(int *out) {
    __shared__ int tile[64];
    for (int round = 0; round < 2; round++) {
        tile[threadIdx.x] = round + threadIdx.x; // reused_tile: race
        __syncthreads();
        out[threadIdx.x] += tile[63 - threadIdx.x]; // reused_tile: race
    }
}
__global__ void winner(int *out) {
    __shared__ int last;
    last = threadIdx.x; // shared_winner: race
    __syncthreads();
    out[threadIdx.x] = last;
}
__global__ void neighbour(int *out, bool waits, unsigned mask) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x; // within_warp: race, other_half: race
    if (waits) __syncwarp(mask == ~0u ? mask : mask << (threadIdx.x & 16));
    out[threadIdx.x] = tile[threadIdx.x ^ 16]; // within_warp: race, other_half: race
}
__global__ void across(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x; // other_warp: race
    __syncwarp();
    out[threadIdx.x] = tile[threadIdx.x ^ 32]; // other_warp: race
}
__global__ void add(int *total) {
    *total += 1; // counter: race, blocks: race
}
__global__ void smooth(int *data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int next = data[i + 1]; // in_place: race
    __syncthreads();
    data[i] = next + 1; // in_place: race
}
__global__ void late_clear(int *total) {
    if (blockIdx.x == 0 && threadIdx.x == 0) *total = 5; // mixed_atomic: race
    __syncthreads();
    atomicAdd(total, 1); // mixed_atomic: race
}
__global__ void shift(const int *from, int *to) {
    int value = from[threadIdx.x + 1]; // aliased: race
    to[threadIdx.x] = value + 1;       // aliased: race
}
__global__ void bytes(char *all, int stride) {
    all[threadIdx.x / stride] = threadIdx.x; // same_byte: race
}
__global__ void last_block(int *parts, unsigned *done, int *total, bool fences) {
    __shared__ bool is_last;
    if (threadIdx.x == 1) parts[blockIdx.x] = 1; // no_fence: race
    __syncthreads();
    if (threadIdx.x == 0) {
        if (fences) __threadfence();
        is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x) atomicAdd(total, parts[threadIdx.x]); // no_fence: race
}
__global__ void locked(int *lock, int *total) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    *total += 1;
    __threadfence();
    atomicExch(lock, 0);
}
__global__ void handed_down(int *flag, int *data) {
    if (threadIdx.x == 0) {
        while (atomicAdd(flag, 0) == 0) {}
        __threadfence();
        data[1] = data[0];
    } else if (threadIdx.x == 32) {
        data[0] = 7;
        __threadfence();
        atomicExch(flag, 1);
    }
}
__global__ void fold(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = 1;
    __syncthreads();
    volatile int *sums = tile;
    if (threadIdx.x < 32) {
        for (int step = 32; step > 0; step /= 2) sums[threadIdx.x] += sums[threadIdx.x + step]; // in_step: lockstep
    }
    if (threadIdx.x == 0) *out = sums[0];
}
__global__ void raise_flag(int *found) {
    *found = 1; // flag: same-value
}
__global__ void least(int *best) {
    if (-(int)threadIdx.x < *best) atomicMin(best, -(int)threadIdx.x); // peek: unordered-access
}

static void cases() {
    CASE(no_barrier) reverse<<<1, 64>>>(zeros(64));
    CASE(reused_tile) reuse<<<1, 64>>>(zeros(64));
    CASE(shared_winner) winner<<<1, 64>>>(zeros(64));
    CASE(within_warp) neighbour<<<1, 32>>>(zeros(32), false, 0);
    CASE(other_half) neighbour<<<1, 32>>>(zeros(32), true, 0xffff);
    CASE(other_warp) across<<<1, 64>>>(zeros(64));
    CASE(counter) add<<<1, 64>>>(zeros(1));
    CASE(blocks) add<<<2, 1>>>(zeros(1));
    CASE(in_place) smooth<<<2, 32>>>(zeros(65));
    CASE(mixed_atomic) late_clear<<<2, 32>>>(zeros(1));
    CASE(aliased) {
        int *both = zeros(65);
        shift<<<1, 64>>>(both, both);
    }
    CASE(same_byte) bytes<<<1, 8>>>(zeros<char>(8), 2);
    CASE(no_fence) last_block<<<4, 32>>>(zeros(4), zeros<unsigned>(1), zeros(1), false);
    CASE(in_step) fold<<<1, 64>>>(zeros(1));
    CASE(flag) raise_flag<<<2, 32>>>(zeros(1));
    CASE(peek) least<<<1, 32>>>(zeros(1));

    CASE(whole_warp) neighbour<<<1, 64>>>(zeros(64), true, ~0u);
    CASE(other_bytes) bytes<<<1, 8>>>(zeros<char>(8), 1);
    CASE(fenced) last_block<<<4, 32>>>(zeros(4), zeros<unsigned>(1), zeros(1), true);
    CASE(lock) locked<<<4, 1>>>(zeros(1), zeros(1));
    CASE(later_thread) handed_down<<<1, 64>>>(zeros(1), zeros(2));
    CASE(launches) {
        int *total = zeros(1);
        add<<<1, 1>>>(total);
        add<<<1, 1>>>(total);
    }
}
