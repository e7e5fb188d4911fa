// The ways to launch, what a launch is refused for, and what can be asked of a kernel.
#include "check.h"

struct Table { int values[700]; };

__global__ void __launch_bounds__(128) shift(int *out, const int *in, int by) {
    extern __shared__ int staged[];
    __shared__ int fixed[3];
    if (threadIdx.x < 3) fixed[threadIdx.x] = by;
    staged[threadIdx.x] = in[threadIdx.x + 1];
    __syncthreads();
    out[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x] + fixed[threadIdx.x % 3];
}

__global__ void look_up(int *out, Table table, const int *maybe) {
    out[threadIdx.x] = table.values[threadIdx.x * 233] + (maybe ? *maybe : 0);
}

// `in` may be `out`, so it must be read again after each store.
__global__ void running_sum(int *out, const int *in) {
    for (int i = 1; i < 4; i++) out[i] = in[i] + in[i - 1];
}

int *launched_as_argument(int *data) {
    running_sum<<<1, 1>>>(data, data);
    return data;
}

int main() {
    int *in = upload(ramp<int>(4)), *out = upload(std::vector<int>(4)), by = 10;
    // A pointer before its allocation, as in code that counts from 1.
    shift<<<1, 4, 16>>>(out, in - 1, by);
    EXPECT(download(out, 4) == (std::vector<int>{13, 12, 11, 10}));

    void *arguments[] = {&out, &in, &by};
    OK(cudaLaunchKernel(shift, 1, 3, arguments, 12));
    EXPECT(download(out, 3) == (std::vector<int>{13, 12, 11}));

    cudaLaunchConfig_t config = {};
    config.gridDim = 1, config.blockDim = 2, config.dynamicSmemBytes = 8;
    OK(cudaLaunchKernelEx(&config, shift, out, in, 'A'));
    EXPECT(download(out, 2) == (std::vector<int>{67, 66}));

    shift<<<1, 3, 12>>>(out, launched_as_argument(in), 0);
    EXPECT(download(out, 3) == (std::vector<int>{6, 3, 1}));

    Table table;
    for (int i = 0; i < 700; i++) table.values[i] = i;
    look_up<<<1, 2>>>(out, table, nullptr);
    table.values[233] = 7;
    look_up<<<1, 2>>>(out + 2, table, in + 3);
    EXPECT(download(out, 4) == (std::vector<int>{0, 233, 6, 13}));

    running_sum<<<1, 1025>>>(out, in);
    EXPECT(cudaGetLastError() != cudaSuccess);
    running_sum<<<dim3(1, 65536), 1>>>(out, in);
    EXPECT(cudaGetLastError() != cudaSuccess);
    shift<<<1, 256, 1024>>>(out, in, 0);
    EXPECT(cudaGetLastError() != cudaSuccess);
    shift<<<1, 1, 49152>>>(out, in, 0);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
    EXPECT(cudaFuncSetAttribute(shift, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20) ==
           cudaErrorInvalidValue);
    cudaGetLastError();
    EXPECT(download(out, 4) == (std::vector<int>{0, 233, 6, 13}));

    cudaFuncAttributes facts;
    OK(cudaFuncGetAttributes(&facts, shift));
    EXPECT(facts.maxThreadsPerBlock == 128 && facts.sharedSizeBytes >= 12 && facts.sharedSizeBytes <= 16);
    OK(cudaFuncSetCacheConfig(shift, cudaFuncCachePreferShared));
    int blocks = 0, grid = 0, block = 0;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, running_sum, 256, 0));
    EXPECT(blocks == 8);
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, shift));
    EXPECT(block == 128 && grid >= 16);
    return verdict();
}
