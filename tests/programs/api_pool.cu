// Memory that is freed and used again, its figures, and the pool of cudaMallocAsync.
#include "check.h"
#include <cstdint>

__global__ void fill(int *out, int value) { out[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void add(int *total, const int *from) { total[threadIdx.x] += from[threadIdx.x]; }

size_t free_bytes() {
    size_t free = 0, total = 0;
    OK(cudaMemGetInfo(&free, &total));
    EXPECT(free <= total);
    return free;
}

uint64_t figure(cudaMemPool_t pool, cudaMemPoolAttr which) {
    uint64_t value = 77;
    OK(cudaMemPoolGetAttribute(pool, which, &value));
    return value;
}

int main() {
    const size_t large = 40 << 20, slack = 8 << 20;
    int *total = upload(std::vector<int>(64)), *buffer;
    // Other processes change a GPU's figure too, so one round that shows it is enough.
    bool follows = false;
    for (int round = 0; round < 50 && !follows; round++) {
        size_t before = free_bytes();
        OK(cudaMalloc(&buffer, large));
        follows = free_bytes() + large <= before + slack;
        OK(cudaFree(buffer));
        follows &= free_bytes() + slack >= before;
    }
    EXPECT(follows);

    // Each stream takes memory back while its kernels, and the other stream's, still use theirs.
    cudaStream_t streams[2];
    int *totals[2] = {total, upload(std::vector<int>(64))};
    for (auto &stream : streams) OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaDeviceSynchronize());
    for (int round = 0; round < 200; round++) {
        cudaStream_t stream = streams[round % 2];
        OK(cudaMallocAsync(&buffer, 64 * sizeof(int), stream));
        fill<<<1, 64, 0, stream>>>(buffer, round);
        add<<<1, 64, 0, stream>>>(totals[round % 2], buffer);
        OK(cudaFreeAsync(buffer, stream));
    }
    OK(cudaDeviceSynchronize());
    EXPECT(download(totals[0], 64)[63] == 9900 && download(totals[1], 64)[0] == 10000);

    cudaMemPool_t pool;
    uint64_t all = UINT64_MAX, zero = 0;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
    EXPECT(figure(pool, cudaMemPoolAttrReleaseThreshold) == all);
    OK(cudaMallocAsync(&buffer, large, streams[0]));
    EXPECT(figure(pool, cudaMemPoolAttrUsedMemCurrent) == large);
    OK(cudaFreeAsync(buffer, streams[0]));
    OK(cudaStreamSynchronize(streams[0]));
    EXPECT(figure(pool, cudaMemPoolAttrUsedMemCurrent) == 0 && figure(pool, cudaMemPoolAttrUsedMemHigh) >= large);
    EXPECT(figure(pool, cudaMemPoolAttrReservedMemCurrent) >= large);
    OK(cudaMemPoolTrimTo(pool, 0));
    EXPECT(figure(pool, cudaMemPoolAttrReservedMemCurrent) == 0);
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero));
    EXPECT(figure(pool, cudaMemPoolAttrUsedMemHigh) == 0);
    return verdict();
}
