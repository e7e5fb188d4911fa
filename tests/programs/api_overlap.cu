// Asynchronous copies of pinned and registered memory, in streams that share one allocation.
#include "check.h"

const int part = 1 << 15, parts = 8;

__global__ void scale(int *values, int by) { values[blockIdx.x * blockDim.x + threadIdx.x] *= by; }

__global__ void spin(unsigned *value, int rounds) {
    unsigned x = *value;
    for (int i = 0; i < rounds; i++) x = (x ^ (x >> 15)) * 0x2c1b3c6d + 1;
    *value = x;
}

void pipeline(int *host, int *device, cudaStream_t *streams) {
    for (int i = 0; i < parts * part; i++) host[i] = i;
    for (int round = 0; round < 2; round++)
        for (int at = 0; at < parts * part; at += part) {
            cudaStream_t stream = streams[at / part % 4];
            OK(cudaMemcpyAsync(device + at, host + at, part * sizeof(int), cudaMemcpyHostToDevice, stream));
            scale<<<part / 256, 256, 0, stream>>>(device + at, 2 + round);
            OK(cudaMemcpyAsync(host + at, device + at, part * sizeof(int), cudaMemcpyDeviceToHost, stream));
        }
    for (int i = 0; i < 4; i++) OK(cudaStreamSynchronize(streams[i]));
    std::vector<int> found = download(device, parts * part);
    for (int i = 0; i < parts * part; i++) EXPECT(host[i] == 6 * i && found[i] == 6 * i);
}

int main() {
    int *device, *pinned, *small;
    cudaStream_t streams[4];
    for (auto &stream : streams) OK(cudaStreamCreate(&stream));
    OK(cudaMalloc(&device, parts * part * sizeof(int)));
    OK(cudaMallocHost(&pinned, parts * part * sizeof(int)));
    OK(cudaMallocHost(&small, 256 * sizeof(int)));
    pipeline(pinned, device, streams);

    std::vector<int> own(parts * part + 3, 7);
    OK(cudaHostRegister(&own[3], parts * part * sizeof(int), 0));
    EXPECT(own[3] == 7 && own.back() == 7);
    pipeline(&own[3], device, streams);
    OK(cudaHostUnregister(&own[3]));
    EXPECT(own[2] == 7 && own[4] == 6);

    // The calls return while a kernel before them runs. A try that ends too soon is made again.
    cudaDeviceProp properties;
    OK(cudaGetDeviceProperties(&properties, 0));
    bool went_on = properties.multiProcessorCount == 1;
    unsigned *value = upload(std::vector<unsigned>(1));
    for (int shift = 20; shift <= 30 && !went_on; shift += 2) {
        int pageable = 5;
        spin<<<1, 1, 0, streams[0]>>>(value, 1 << shift);
        OK(cudaMemcpyAsync(device, pinned, part * sizeof(int), cudaMemcpyHostToDevice, streams[0]));
        OK(cudaMemcpyAsync(device, &pageable, sizeof(int), cudaMemcpyHostToDevice, streams[0]));
        pageable = 0;
        small[0] = -1;
        OK(cudaMemcpyAsync(small, device, 2 * sizeof(int), cudaMemcpyDeviceToHost, streams[0]));
        went_on = *(volatile int *)small == -1;
        OK(cudaStreamSynchronize(streams[0]));
        EXPECT(small[0] == 5 && small[1] == 6);
    }
    EXPECT(went_on);

    // A kernel that reads pinned memory in place sees the copy before it.
    spin<<<1, 1, 0, streams[1]>>>(value, 1000);
    OK(cudaMemcpyAsync(small, device + 256, 256 * sizeof(int), cudaMemcpyDeviceToHost, streams[1]));
    scale<<<1, 256, 0, streams[1]>>>(small, 10);
    OK(cudaStreamSynchronize(streams[1]));
    EXPECT(small[1] == 257 * 60);

    // A small cudaMemcpy is done with its source, and comes before all later work.
    for (int i = 0; i < 100; i++) OK(cudaMemcpy(device + i, &i, sizeof i, cudaMemcpyHostToDevice));
    scale<<<1, 100, 0, streams[2]>>>(device, 3);
    EXPECT(download(device, 100)[99] == 297);
    OK(cudaFreeHost(pinned));
    OK(cudaFreeHost(small));
    return verdict();
}
