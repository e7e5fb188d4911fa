// Atomic objects and references, in global and shared memory and on the host.
#include <cuda/atomic>
#include <cuda/std/atomic>

#include "check.h"

struct Totals {
    cuda::atomic<int, cuda::thread_scope_device> count;
    cuda::std::atomic<unsigned> bits;
    float sum;
    int least, most, product, blocks;
};

__host__ __device__ void add(Totals &totals, int i) {
    totals.count += 3;
    totals.count--;
    totals.bits.fetch_or(1u << i % 20, cuda::std::memory_order_relaxed);
    cuda::atomic_ref<float, cuda::thread_scope_device>(totals.sum).fetch_sub(0.5f);
    cuda::atomic_ref<int>(totals.least).fetch_min(5 - i, cuda::memory_order_relaxed);
    cuda::atomic_ref<int>(totals.most).fetch_max(i - 5);
    cuda::atomic_ref<int> product(totals.product);
    int seen = 0;
    while (i % 16 == 0 && !product.compare_exchange_weak(seen, 2 * seen + 1)) {}
}

__global__ void gather(Totals *totals) {
    __shared__ cuda::atomic<int, cuda::thread_scope_block> arrived;
    if (threadIdx.x == 0) arrived = 0;
    __syncthreads();
    add(*totals, blockIdx.x * blockDim.x + threadIdx.x);
    arrived.fetch_add(1, cuda::memory_order_relaxed);
    __syncthreads();
    if (threadIdx.x == 0 && arrived.load() == 64) ++cuda::atomic_ref<int>(totals->blocks);
}

int main() {
    Totals *device;
    static Totals host, got;
    OK(cudaMalloc(&device, sizeof host));
    OK(cudaMemset(device, 0, sizeof host));
    gather<<<2, 64>>>(device);
    OK(cudaMemcpy((void *)&got, device, sizeof got, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 128; i++) add(host, i);
    for (const Totals *it : {&host, &got}) {
        EXPECT(it->count == 256 && it->bits.load() == 0xfffff && it->sum == -64);
        EXPECT(it->least == -122 && it->most == 122 && it->product == 255);
    }
    EXPECT(got.blocks == 2 && got.count.exchange(1) == 256 && got.count == 1);
    return verdict();
}
