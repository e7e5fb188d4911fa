// Barriers and warp functions that the wrong threads reach.
#include "cases.h"

__global__ void in_branch(int *out) {
    if (threadIdx.x < 16) {
        __syncthreads(); // branch: divergent-barrier
        out[threadIdx.x] = 1;
    }
}
__global__ void in_both(int *out) {
    if (threadIdx.x % 2) {
        out[threadIdx.x] = 1;
        __syncthreads(); // both_arms: divergent-barrier
    } else {
        __syncthreads(); // both_arms: divergent-barrier
        out[threadIdx.x] = 2;
    }
}
__global__ void in_loop(int *out, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        out[i] = i;
        __syncthreads(); // uneven_loop: divergent-barrier
    }
}
__device__ void step(int *out) {
    if (threadIdx.x >= 32) return;
    __syncthreads(); // helper: divergent-barrier
    out[threadIdx.x] = 1;
}
__global__ void in_helper(int *out) {
    step(out);
    __syncthreads(); // helper: divergent-barrier
}
__global__ void guarded(int *out, int n) {
    if (threadIdx.x >= n) return;
    out[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] += __shfl_sync(~0u, 1, 0);
}
__global__ void guarded_last(int *out, int n) {
    if (threadIdx.x >= n) return;
    __syncthreads();
}
#define LEAVE { out[threadIdx.x] = 0; return; }
__global__ void tidy_leavers(int *out) {
    if (threadIdx.x >= 60) LEAVE
    for (int i = 0; i < 2; i++) {
        if (threadIdx.x >= 50 - i) LEAVE
        __syncthreads();
    }
    if (threadIdx.x >= 40) {
        out[threadIdx.x] = 0;
        return;
    } else {
        __syncthreads();
    }
}
__global__ void leaves_last(int *out) {
    if (threadIdx.x < 40) {
        __syncthreads();
        out[threadIdx.x] = __ballot_sync(~0u, 1);
    } else {
        return;
    }
    __syncthreads();
}
__global__ void last_branch(int *out) {
    if (threadIdx.x >= 40) {
        out[threadIdx.x] = 0;
    } else {
        __syncthreads(); // else_arm: divergent-barrier
    }
}

__global__ void left_out(int *out) {
    out[threadIdx.x] = __shfl_sync(0xffff, threadIdx.x, 0); // caller: bad-mask
}
__global__ void waits_alone(int *out) {
    __syncwarp(0xffff); // syncwarp: bad-mask
    out[threadIdx.x] = 1;
}
__global__ void too_many(int *out) {
    int value = threadIdx.x;
    if (threadIdx.x < 16) value = __ballot_sync(~0u, value & 1); // absent: bad-mask
    out[threadIdx.x] = value;
}
__global__ void uneven(int *out) {
    out[threadIdx.x] = __any_sync(threadIdx.x < 16 ? 0xffff : ~0u, 1); // differing: bad-mask
}
__global__ void outside(int *out) {
    if (threadIdx.x < 16) out[threadIdx.x] = __shfl_sync(0xffff, 1.5, 20); // source: bad-mask
}
__global__ void tail(int *out) {
    unsigned mask = __ballot_sync(~0u, threadIdx.x < 20);
    if (threadIdx.x < 20) out[threadIdx.x] = __shfl_down_sync(mask, 1, 4); // down: absent-lane
}
__global__ void halves(int *out) {
    out[threadIdx.x] = __shfl_xor_sync(0xffffu << (threadIdx.x & 16), threadIdx.x, 8);
}

static void cases() {
    CASE(branch) in_branch<<<1, 64>>>(zeros(64));
    CASE(both_arms) in_both<<<1, 64>>>(zeros(64));
    CASE(uneven_loop) in_loop<<<1, 64>>>(zeros(100), 100);
    CASE(else_arm) last_branch<<<1, 64>>>(zeros(64));
    CASE(helper) in_helper<<<1, 64>>>(zeros(64));
    CASE(caller) left_out<<<1, 32>>>(zeros(32));
    CASE(syncwarp) waits_alone<<<1, 32>>>(zeros(32));
    CASE(absent) too_many<<<1, 32>>>(zeros(32));
    CASE(differing) uneven<<<1, 32>>>(zeros(32));
    CASE(source) outside<<<1, 32>>>(zeros(32));
    CASE(down) tail<<<1, 32>>>(zeros(32));

    CASE(even_loop) in_loop<<<1, 64>>>(zeros(128), 128);
    CASE(early_return) guarded<<<1, 64>>>(zeros(64), 40);
    CASE(last_barrier) guarded_last<<<1, 64>>>(zeros(64), 40);
    CASE(tidy_return) tidy_leavers<<<1, 64>>>(zeros(64));
    CASE(else_returns) leaves_last<<<1, 64>>>(zeros(64));
    CASE(tiles) halves<<<1, 64>>>(zeros(64));
}
