#include <stdio.h>

__global__ void greet() {
#ifdef NDEBUG
    printf("release for %d\n", __CUDA_ARCH_LIST__);
#else
    printf("debug for %d\n", __CUDA_ARCH_LIST__);
#endif
}

extern "C" __attribute__((visibility("default"))) int run() {
    greet<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
