// Small pinned memory that kernels and the host write in turn.
#include "check.h"

__global__ void count(unsigned *counts, float *sum) {
    atomicAdd(counts + threadIdx.x % 4, 1);
    atomicAdd(sum, 0.5f);
}

__global__ void scale(const unsigned *from, unsigned *to) { to[threadIdx.x] = from[threadIdx.x] * 2; }

int main() {
    unsigned *counts, *copy = upload(ramp<unsigned>(4));
    float *sum;
    cudaStream_t stream;
    cudaEvent_t event;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaEventCreate(&event));
    for (int round = 0; round < 3; round++) {
        OK(cudaMallocHost(&counts, 5 * sizeof *counts));
        OK(cudaMallocHost(&sum, sizeof *sum));
        for (unsigned step = 0; step < 4; step++) {
            for (unsigned i = 0; i < 5; i++) counts[i] = step + i;
            *sum = step;
            count<<<2, 32, 0, stream>>>(counts, sum);
            count<<<1, 32, 0, stream>>>(counts, sum);
            scale<<<1, 4, 0, stream>>>(counts, copy);
            OK(cudaEventRecord(event, stream));
            OK(step % 2 ? cudaStreamSynchronize(stream) : cudaEventSynchronize(event));
            EXPECT(*sum == step + 48 && counts[4] == step + 4);
            auto doubled = download(copy, 4);
            for (unsigned i = 0; i < 4; i++) {
                EXPECT(counts[i] == step + i + 24 && doubled[i] == 2 * counts[i]);
            }
        }
        // A copy follows the kernel before it, and so does freeing.
        scale<<<1, 4>>>(copy, counts);
        EXPECT(cudaMemcpy(copy, counts, 16, cudaMemcpyHostToDevice) == cudaSuccess);
        EXPECT(download(copy, 4)[1] == 4 * 28);
        count<<<1, 32>>>(counts, sum);
        OK(cudaFreeHost(counts));
        OK(cudaFreeHost(sum));
    }
    return verdict();
}
