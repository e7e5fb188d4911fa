// CachingDeviceAllocator. The device's own pool does the caching.
#pragma once
#pragma GCC system_header
#include "types.h"

namespace cub {

struct CachingDeviceAllocator {
    static constexpr unsigned INVALID_BIN = ~0u;
    static constexpr size_t INVALID_SIZE = ~size_t(0);
    static constexpr int INVALID_DEVICE_ORDINAL = -1;

    // The sizes of the bins, the most to keep, and whether to clean up are all ignored.
    CachingDeviceAllocator(bool = false, bool = false) {}
    CachingDeviceAllocator(unsigned, unsigned, unsigned = INVALID_BIN, size_t = INVALID_SIZE, bool = false, bool = false) {}
    cudaError_t SetMaxCachedBytes(size_t) { return cudaSuccess; }

    cudaError_t DeviceAllocate(void **pointer, size_t bytes, cudaStream_t = 0) {
        return cudaMalloc(pointer, __algo::most(bytes, 1));
    }
    cudaError_t DeviceAllocate(int device, void **pointer, size_t bytes, cudaStream_t = 0) {
        int current = 0;
        cudaError_t error = cudaGetDevice(&current);
        if (!error && device != INVALID_DEVICE_ORDINAL) error = cudaSetDevice(device);
        if (!error) error = DeviceAllocate(pointer, bytes);
        cudaSetDevice(current);
        return error;
    }
    cudaError_t DeviceFree(void *pointer) { return cudaFree(pointer); }
    cudaError_t DeviceFree(int, void *pointer) { return cudaFree(pointer); }

    cudaError_t FreeAllCached() {
        int device = 0;
        cudaMemPool_t pool;
        cudaError_t error = cudaGetDevice(&device);
        if (!error) error = cudaDeviceGetDefaultMemPool(&pool, device);
        return error ? error : cudaMemPoolTrimTo(pool, 0);
    }
};

} // namespace cub
