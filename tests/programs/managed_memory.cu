// Managed memory and variables, which the host and kernels take turns on.
#include "check.h"

__managed__ int launches = 40;
__managed__ float scales[2];

__global__ void scale(float *to, const float *from) {
    to[threadIdx.x] = from[threadIdx.x] * scales[threadIdx.x % 2];
    if (threadIdx.x == 0) launches++;
}

int main() {
    EXPECT(launches == 40);
    scales[0] = 2, scales[1] = 3;
    float *data;
    OK(cudaMallocManaged(&data, 1 << 20));
    for (int i = 0; i < 1 << 18; i++) data[i] = i;

    scale<<<1, 4>>>(data, data + 200000);
    scale<<<1, 2>>>(data + 4, data);
    OK(cudaDeviceSynchronize());
    EXPECT(data[1] == 600003 && data[4] == 800000 && data[5] == 1800009 && data[6] == 6);
    EXPECT(launches == 42);

    launches = 0, data[0] = 5;
    cudaMemLocation device = {cudaMemLocationTypeDevice, 0};
    OK(cudaMemAdvise(data, 1 << 20, cudaMemAdviseSetPreferredLocation, device));
    OK(cudaMemPrefetchAsync(data, 1 << 20, device, 0));
    OK(cudaDeviceSynchronize());
    data[1] = 6;
    scale<<<1, 2>>>(scales, data);
    EXPECT(download(scales, 2) == (std::vector<float>{10, 18}));
    OK(cudaMemset(data + 1, 0, sizeof(float)));
    scale<<<1, 2>>>(data, data);
    OK(cudaStreamSynchronize(0));
    EXPECT(data[0] == 50 && data[1] == 0 && launches == 2);

    cudaPointerAttributes facts;
    OK(cudaPointerGetAttributes(&facts, data + 9));
    EXPECT(facts.type == cudaMemoryTypeManaged);
    OK(cudaFree(data));
    return verdict();
}
