// Variables of device code, as the host reads, writes and resets them.
#include "check.h"

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 100;
static __device__ int unused[3];

__global__ void weigh(const int *values) { atomicAdd(&total, weights[threadIdx.x] * values[threadIdx.x]); }

int read_total() {
    int value = -1;
    OK(cudaMemcpyFromSymbol(&value, total, sizeof value));
    return value;
}

int main() {
    int *ones = upload(std::vector<int>(4, 1)), pair[2] = {30, 40};
    weigh<<<1, 4>>>(ones);
    EXPECT(read_total() == 110);

    OK(cudaMemcpyToSymbol(weights, pair, sizeof pair, 2 * sizeof(int)));
    OK(cudaMemcpyToSymbolAsync(total, ones, sizeof(int), 0, cudaMemcpyDeviceToDevice));
    weigh<<<1, 4>>>(ones);
    EXPECT(read_total() == 74);

    int *address;
    size_t size;
    OK(cudaGetSymbolAddress((void **)&address, unused));
    OK(cudaGetSymbolSize(&size, unused));
    EXPECT(size == 12 && download(address, 3) == std::vector<int>(3, 0));
    OK(cudaGetSymbolAddress((void **)&address, weights));
    weigh<<<1, 4>>>(address);
    EXPECT(read_total() == 74 + 1 + 4 + 900 + 1600);

    EXPECT(cudaMemcpyToSymbol(total, pair, sizeof pair) == cudaErrorInvalidValue);
    EXPECT(cudaMemcpyToSymbol(pair, pair, sizeof pair) == cudaErrorInvalidSymbol);
    EXPECT(cudaMemcpyToSymbol(total, pair, 4, 0, cudaMemcpyDeviceToHost) == cudaErrorInvalidMemcpyDirection);
    cudaGetLastError();

    OK(cudaDeviceReset());
    EXPECT(read_total() == 100);
    weigh<<<1, 4>>>(upload(std::vector<int>(4, 2)));
    EXPECT(read_total() == 120);
    return verdict();
}
