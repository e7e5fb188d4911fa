// Pinned and registered memory that kernels read and write in place.
#include "check.h"

__global__ void add(unsigned char *to, const unsigned char *from, int stride) {
    to[threadIdx.x * stride] += from[threadIdx.x];
}

int main() {
    unsigned char *pinned, *mapped;
    OK(cudaHostAlloc(&pinned, 100000, cudaHostAllocMapped));
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    unsigned char *steps = upload(ramp<unsigned char>(8));
    for (int i = 0; i < 100000; i++) pinned[i] = 100;

    // The host writes the odd bytes while kernels write the even ones.
    add<<<1, 8>>>(mapped, steps, 2);
    for (int i = 0; i < 8; i++) pinned[2 * i + 1] = 7;
    pinned[90000] = 50;
    add<<<1, 1>>>(mapped + 2, pinned + 90000, 1);
    pinned[3] = 8;
    OK(cudaDeviceSynchronize());
    EXPECT(std::vector<int>(pinned, pinned + 6) == (std::vector<int>{100, 7, 151, 8, 102, 7}));

    // A copy sees what the kernel before it wrote, and the kernel after it sees the copy.
    cudaStream_t stream;
    cudaEvent_t done;
    OK(cudaStreamCreate(&stream));
    OK(cudaEventCreate(&done));
    add<<<1, 2, 0, stream>>>(pinned + 200, pinned + 1, 1);
    OK(cudaMemcpyAsync(steps, pinned + 200, 2, cudaMemcpyHostToDevice, stream));
    OK(cudaMemcpyAsync(pinned + 300, steps, 3, cudaMemcpyDeviceToHost, stream));
    add<<<1, 3, 0, stream>>>(pinned + 400, pinned + 300, 1);
    OK(cudaEventRecord(done, stream));
    OK(cudaEventSynchronize(done));
    EXPECT(pinned[400] == 207 && pinned[401] == (100 + 251) % 256 && pinned[402] == 102);

    std::vector<unsigned char> own(9000, 1);
    unsigned char *start = own.data() + 3;
    OK(cudaHostRegister(start, 8000, cudaHostRegisterMapped));
    EXPECT(cudaHostRegister(start, 8000, 0) == cudaErrorHostMemoryAlreadyRegistered);
    OK(cudaHostGetDevicePointer(&mapped, start + 10, 0));
    add<<<1, 3>>>(mapped, steps, 1000);
    OK(cudaStreamSynchronize(0));
    EXPECT(start[10] == 108 && start[1010] == 252 && start[2010] == 3 && start[11] == 1);
    OK(cudaHostUnregister(start));
    EXPECT(cudaHostUnregister(start) == cudaErrorHostMemoryNotRegistered);
    cudaGetLastError();
    OK(cudaFreeHost(pinned));
    return verdict();
}
