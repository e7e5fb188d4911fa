// The program of the recordings beside it, which therefore stays as it is.
#include <cstdio>

__constant__ float gain = 1.5f;

__global__ void wave(float *x, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        x[i] = gain * sinf(x[i] + i) + 0.1f;
}

__global__ void sum(const float *x, float *total) { atomicAdd(total, x[threadIdx.x]); }

int main() {
    int units, n = 256;
    cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0);
    for (int round = 0; round < 2; round++) {
        float *x, *total, result;
        cudaMalloc(&x, n * sizeof *x), cudaMalloc(&total, sizeof *total);
        cudaMemset(x, 0x3c + round, n * sizeof *x), cudaMemset(total, 0, sizeof *total);
        wave<<<units, 32>>>(x, n);
        sum<<<1, n>>>(x, total);
        cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
        printf("%g\n", result);
        cudaFree(x), cudaFree(total);
    }
}
