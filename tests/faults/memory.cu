// Accesses to memory that is not there, not aligned, or not written.
#include "cases.h"

__device__ int counts[8];
__constant__ float weights[4];

__global__ void fill(int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n) out[i] = i; // past_end: out-of-range, managed: out-of-range, null: out-of-range, on_host: out-of-range
}
__global__ void left(const int *in, int *out) {
    int i = threadIdx.x;
    out[i] = in[i] +
             in[i - 1]; // before_start: out-of-range
}
__device__ int lookup(const int *table, int key) {
    return table[key]; // in_helper: out-of-range, stale: use-after-free, fresh: unwritten-read, half_copied: unwritten-read, passed_on: unwritten-read
}
__global__ void gather(const int *table, int *out) { out[threadIdx.x] = lookup(table, threadIdx.x); }
__global__ void tile(int *out) {
    __shared__ int cells[32];
    cells[threadIdx.x] = 1; // shared: out-of-range
    __syncthreads();
    out[threadIdx.x] = cells[0];
}
__global__ void dynamic(int *out) {
    extern __shared__ int rest[];
    rest[threadIdx.x] = 1; // dynamic_shared: out-of-range
    __syncthreads();
    out[threadIdx.x] = rest[0];
}
__global__ void own(int *out, int n) {
    int few[4] = {1, 2, 3, 4};
    for (int i = 0; i < n; i++) out[0] += few[i]; // local: out-of-range
}
__global__ void variable() {
    counts[threadIdx.x] = 1; // device_variable: out-of-range
}
__global__ void constant(float *out) {
    out[threadIdx.x] = weights[threadIdx.x]; // constant: out-of-range
}
__global__ void histogram(int *bins) {
    atomicAdd(&bins[threadIdx.x], 1); // atomic: out-of-range, uncleared_sum: unwritten-read
}
__global__ void follow(int **rows, int at) {
    rows[0][at] = 1; // stored: out-of-range, stored_stale: use-after-free
}
__global__ void wide(const float *in, float *out) {
    float4 four = *reinterpret_cast<const float4 *>(in + 1); // vector: misaligned
    *out = four.x + four.y + four.z + four.w;
}
__global__ void packed(char *bytes) {
    *(int *)(bytes + 2) = 7; // cast: misaligned
}
__global__ void shifted(double *out) {
    __shared__ float cells[8];
    *(double *)(cells + threadIdx.x + 1) = 2.0; // shared_cast: misaligned
    __syncthreads();
    *out = cells[2];
}
__global__ void half_tile(int *out) {
    __shared__ int cells[64];
    if (threadIdx.x < 32) cells[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = cells[threadIdx.x]; // unwritten_shared: unwritten-read
}
__global__ void first_block_only(int *out) {
    __shared__ int flag;
    if (blockIdx.x == 0) flag = 1;
    out[blockIdx.x] = flag; // other_block: unwritten-read
}
__global__ void share(int *out) {
    out[1] = 10 / out[0]; // by_zero: division-by-zero
}

struct Padded { char tag; double value; };
__global__ void by_fields(Padded *all) { all[threadIdx.x].tag = 1, all[threadIdx.x].value = 2; }
__global__ void whole(const Padded *from, Padded *to) { to[threadIdx.x] = from[threadIdx.x]; }

static void cases() {
    int *p, host[64] = {};
    CASE(past_end) {
        cudaMalloc(&p, 100 * sizeof(int)); // past_end: made
        fill<<<4, 32>>>(p, 100);
        cudaFree(p);
    }
    CASE(managed) {
#ifdef __CUPORT__
        cudaMallocManaged(&p, 100 * sizeof(int)); // managed: made
        fill<<<4, 32>>>(p, 100);
        cudaFree(p);
#endif
    }
    CASE(null) fill<<<1, 1>>>(nullptr, 0);
    CASE(on_host) fill<<<1, 1>>>(host, 0);
    CASE(before_start) left<<<1, 32>>>(zeros(32), zeros(32));
    CASE(in_helper) gather<<<1, 32>>>(zeros(31), zeros(32));
    CASE(shared) tile<<<1, 64>>>(zeros(64));
    CASE(dynamic_shared) dynamic<<<1, 64, 64>>>(zeros(64));
    CASE(local) own<<<1, 1>>>(zeros(1), 5);
    CASE(device_variable) variable<<<1, 9>>>();
    CASE(constant) constant<<<1, 5>>>(zeros<float>(5));
    CASE(atomic) histogram<<<1, 17>>>(zeros(16));
    CASE(stored) {
        int **rows = zeros<int *>(1);
        cudaMalloc(&p, 10 * sizeof(int)); // stored: made
        cudaMemcpy(rows, &p, sizeof p, cudaMemcpyHostToDevice);
        follow<<<1, 1>>>(rows, 10);
        cudaFree(p);
    }
    CASE(stale) {
        cudaMalloc(&p, 32 * sizeof(int)); // stale: made
        cudaMemset(p, 0, 32 * sizeof(int));
        cudaFree(p); // stale: freed
        gather<<<1, 32>>>(p, zeros(32));
    }
    CASE(stored_stale) {
        int **rows = zeros<int *>(1);
        cudaMalloc(&p, 10 * sizeof(int)); // stored_stale: made
        cudaMemcpy(rows, &p, sizeof p, cudaMemcpyHostToDevice);
        cudaFree(p); // stored_stale: freed
        zeros(10);
        follow<<<1, 1>>>(rows, 0);
    }
    CASE(vector) wide<<<1, 1>>>(zeros<float>(8), zeros<float>(1));
    CASE(cast) packed<<<1, 1>>>(zeros<char>(8));
    CASE(shared_cast) shifted<<<1, 1>>>(zeros<double>(1));
    CASE(fresh) {
        cudaMalloc(&p, 32 * sizeof(int)); // fresh: made
        gather<<<1, 32>>>(p, zeros(32));
        cudaFree(p);
    }
    CASE(half_copied) {
        cudaMalloc(&p, 32 * sizeof(int));
        cudaMemcpy(p, host, 32, cudaMemcpyHostToDevice);
        gather<<<1, 32>>>(p, zeros(32));
        cudaFree(p);
    }
    CASE(passed_on) {
        int *copy = zeros(32);
        cudaMalloc(&p, 32 * sizeof(int));
        cudaMemcpy(copy, p, 32 * sizeof(int), cudaMemcpyDeviceToDevice);
        gather<<<1, 32>>>(copy, zeros(32));
        cudaFree(p);
    }
    CASE(uncleared_sum) {
        cudaMalloc(&p, 16 * sizeof(int));
        histogram<<<1, 16>>>(p);
        cudaFree(p);
    }
    CASE(unwritten_shared) half_tile<<<1, 64>>>(zeros(64));
    CASE(other_block) first_block_only<<<2, 1>>>(zeros(2));
    CASE(by_zero) share<<<1, 1>>>(zeros(2));

    CASE(padding) {
        Padded *from;
        cudaMalloc(&from, 8 * sizeof(Padded));
        by_fields<<<1, 8>>>(from);
        whole<<<1, 8>>>(from, zeros<Padded>(8));
        cudaFree(from);
    }
    CASE(in_range) fill<<<4, 32>>>(zeros(100) + 1, 98);
}
