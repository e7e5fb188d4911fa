// flags: -lcuda
// Devices, their properties, the last error, and the driver API's queries.
#include "check.h"
#include <cuda.h>
#ifdef __CUPORT__
#include <cuda_profiler_api.h>
#endif
#include <cstring>
#include <thread>

int attribute(cudaDeviceAttr which) {
    int value = -1;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

int main() {
    int count = 0, device = -1, version = 0;
    OK(cudaGetDeviceCount(&count));
    EXPECT(count >= 1);
    OK(cudaGetDevice(&device));
    EXPECT(device == 0);
    OK(cudaRuntimeGetVersion(&version));
    EXPECT(version == CUDART_VERSION);

    cudaDeviceProp prop;
    OK(cudaGetDeviceProperties(&prop, 0));
    EXPECT(strlen(prop.name) > 0 && prop.totalGlobalMem > 0 && prop.major >= 7);
    EXPECT(prop.warpSize == 32 && prop.maxGridSize[0] == 2147483647 && prop.maxGridSize[2] == 65535);
    EXPECT(prop.sharedMemPerBlock >= 16384 && prop.sharedMemPerBlock <= 49152);
    EXPECT(prop.totalConstMem == 65536 && prop.unifiedAddressing && prop.canMapHostMemory);
    EXPECT(prop.maxThreadsPerBlock == attribute(cudaDevAttrMaxThreadsPerBlock));
    EXPECT(prop.maxThreadsDim[2] == attribute(cudaDevAttrMaxBlockDimZ));
    EXPECT(prop.multiProcessorCount == attribute(cudaDevAttrMultiProcessorCount));
    EXPECT(prop.maxThreadsPerMultiProcessor == attribute(cudaDevAttrMaxThreadsPerMultiProcessor));
    EXPECT(prop.maxBlocksPerMultiProcessor == attribute(cudaDevAttrMaxBlocksPerMultiprocessor));
    EXPECT((int)prop.sharedMemPerBlockOptin == attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
    EXPECT(prop.memoryPoolsSupported == attribute(cudaDevAttrMemoryPoolsSupported));

    // An error stays through calls that succeed, and belongs to its thread.
    EXPECT(cudaSetDevice(count) == cudaErrorInvalidDevice);
    OK(cudaSetDevice(0));
    std::thread([] { OK(cudaGetLastError()); }).join();
    EXPECT(cudaPeekAtLastError() == cudaErrorInvalidDevice);
    EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
    OK(cudaGetLastError());
    EXPECT(!strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue"));
    EXPECT(!strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
    EXPECT(!strcmp(cudaGetErrorString(cudaSuccess), "no error"));

    OK(cudaSetDevice(count - 1));
    std::thread([] {
        int own = -1;
        OK(cudaGetDevice(&own));
        EXPECT(own == 0);
    }).join();
    OK(cudaSetDevice(0));

    size_t limit = 0;
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
    EXPECT(limit == 4096);

    CUdevice handle;
    char name[256];
    int major = 0;
    size_t free = 0, total = 0;
    EXPECT(cuInit(0) == CUDA_SUCCESS);
    EXPECT(cuDeviceGet(&handle, 0) == CUDA_SUCCESS);
    EXPECT(cuDeviceGet(&device, count) == CUDA_ERROR_INVALID_DEVICE);
    EXPECT(cuDeviceGetName(name, sizeof name, handle) == CUDA_SUCCESS && !strcmp(name, prop.name));
    EXPECT(!cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle));
    EXPECT(major == prop.major);
    EXPECT(cuMemGetInfo(&free, &total) == CUDA_SUCCESS && free > 0 && free <= total);

    CUdeviceptr words;
    EXPECT(cuMemAlloc(&words, 12) == CUDA_SUCCESS && cuMemsetD32(words, 0x01020304, 3) == CUDA_SUCCESS);
    EXPECT(download((int *)words, 3) == std::vector<int>(3, 0x01020304));

    // A reset frees everything.
    OK(cudaDeviceReset());
    cudaPointerAttributes facts;
    OK(cudaPointerGetAttributes(&facts, (void *)words));
    EXPECT(facts.type == cudaMemoryTypeUnregistered);
#ifdef __CUPORT__
    OK(cudaProfilerStart());
    OK(cudaProfilerStop());
    OK(cudaThreadSynchronize());
    OK(cudaThreadExit());
#endif
    return verdict();
}
