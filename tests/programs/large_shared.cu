// A block that uses all the shared memory that the device states, and one that asks for more.
#include "check.h"

__global__ void reverse(int *out, int count) {
    extern __shared__ int tile[];
    for (int i = threadIdx.x; i < count; i += blockDim.x) tile[i] = i;
    __syncthreads();
    out[threadIdx.x] = tile[count - 1 - threadIdx.x];
}

// Both arguments are written, and the compiler may take them to be apart only when they are.
__global__ void twice(int *a, int *b) {
    a[0] = 1;
    b[0] = 2;
    a[1] = a[0];
}

int main() {
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    int *out = upload(std::vector<int>(64));
    for (int bytes : {int(device.sharedMemPerBlock), 64 << 10}) {
        OK(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
        if (bytes > (int)device.sharedMemPerBlockOptin && !strstr(device.name, "NVIDIA")) continue;
        reverse<<<1, 64, bytes>>>(out, bytes / 4);
        EXPECT(download(out, 64)[63] == bytes / 4 - 64);
    }
    twice<<<1, 1>>>(out, out);
    EXPECT(download(out, 2)[1] == 2);
    return verdict();
}
