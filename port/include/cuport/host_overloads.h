/* The C++ forms of the runtime API, which take typed pointers, symbols and kernels. */
#pragma once
#pragma GCC system_header

extern "C++" {

#define __CUPORT_FORM template <class _T> inline cudaError_t

template <class _T> inline __host__ __device__ cudaError_t cudaMalloc(_T **__out, size_t __bytes) {
    return cudaMalloc((void **)__out, __bytes);
}
__CUPORT_FORM cudaMallocPitch(_T **__out, size_t *__pitch, size_t __width, size_t __height) {
    return cudaMallocPitch((void **)__out, __pitch, __width, __height);
}
__CUPORT_FORM cudaMallocAsync(_T **__out, size_t __bytes, cudaStream_t __stream) {
    return cudaMallocAsync((void **)__out, __bytes, __stream);
}
__CUPORT_FORM cudaMallocAsync(_T **__out, size_t __bytes, cudaMemPool_t __pool,
                              cudaStream_t __stream) {
    return cudaMallocFromPoolAsync((void **)__out, __bytes, __pool, __stream);
}
__CUPORT_FORM cudaMallocFromPoolAsync(_T **__out, size_t __bytes, cudaMemPool_t __pool,
                                      cudaStream_t __stream) {
    return cudaMallocFromPoolAsync((void **)__out, __bytes, __pool, __stream);
}
__CUPORT_FORM cudaMallocManaged(_T **__out, size_t __bytes, unsigned __flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void **)__out, __bytes, __flags);
}
__CUPORT_FORM cudaMallocHost(_T **__out, size_t __bytes, unsigned __flags = 0) {
    return cudaHostAlloc((void **)__out, __bytes, __flags);
}
__CUPORT_FORM cudaHostAlloc(_T **__out, size_t __bytes, unsigned __flags) {
    return cudaHostAlloc((void **)__out, __bytes, __flags);
}
__CUPORT_FORM cudaHostGetDevicePointer(_T **__out, void *__host, unsigned __flags) {
    return cudaHostGetDevicePointer((void **)__out, __host, __flags);
}

#define __CUPORT_SYMBOL (const void *)__builtin_addressof(__symbol)
__CUPORT_FORM cudaMemcpyToSymbol(const _T &__symbol, const void *__from, size_t __bytes,
                                 size_t __offset = 0,
                                 cudaMemcpyKind __kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol(__CUPORT_SYMBOL, __from, __bytes, __offset, __kind);
}
__CUPORT_FORM cudaMemcpyToSymbolAsync(const _T &__symbol, const void *__from, size_t __bytes,
                                      size_t __offset = 0,
                                      cudaMemcpyKind __kind = cudaMemcpyHostToDevice,
                                      cudaStream_t __stream = 0) {
    return cudaMemcpyToSymbolAsync(__CUPORT_SYMBOL, __from, __bytes, __offset, __kind, __stream);
}
__CUPORT_FORM cudaMemcpyFromSymbol(void *__to, const _T &__symbol, size_t __bytes,
                                   size_t __offset = 0,
                                   cudaMemcpyKind __kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(__to, __CUPORT_SYMBOL, __bytes, __offset, __kind);
}
__CUPORT_FORM cudaMemcpyFromSymbolAsync(void *__to, const _T &__symbol, size_t __bytes,
                                        size_t __offset = 0,
                                        cudaMemcpyKind __kind = cudaMemcpyDeviceToHost,
                                        cudaStream_t __stream = 0) {
    return cudaMemcpyFromSymbolAsync(__to, __CUPORT_SYMBOL, __bytes, __offset, __kind, __stream);
}
__CUPORT_FORM cudaGetSymbolAddress(void **__out, const _T &__symbol) {
    return cudaGetSymbolAddress(__out, __CUPORT_SYMBOL);
}
__CUPORT_FORM cudaGetSymbolSize(size_t *__out, const _T &__symbol) {
    return cudaGetSymbolSize(__out, __CUPORT_SYMBOL);
}
#undef __CUPORT_SYMBOL

inline cudaError_t cudaEventCreate(cudaEvent_t *__out, unsigned __flags) {
    return cudaEventCreateWithFlags(__out, __flags);
}

#define __CUPORT_KERNEL (const void *)__kernel
__CUPORT_FORM cudaLaunchKernel(_T *__kernel, dim3 __grid, dim3 __block, void **__arguments,
                               size_t __shared = 0, cudaStream_t __stream = 0) {
    return cudaLaunchKernel(__CUPORT_KERNEL, __grid, __block, __arguments, __shared, __stream);
}
__CUPORT_FORM cudaLaunchCooperativeKernel(_T *__kernel, dim3 __grid, dim3 __block,
                                          void **__arguments, size_t __shared = 0,
                                          cudaStream_t __stream = 0) {
    return cudaLaunchCooperativeKernel(__CUPORT_KERNEL, __grid, __block, __arguments, __shared,
                                       __stream);
}
__CUPORT_FORM cudaFuncGetAttributes(cudaFuncAttributes *__out, _T *__kernel) {
    return cudaFuncGetAttributes(__out, __CUPORT_KERNEL);
}
__CUPORT_FORM cudaFuncSetAttribute(_T *__kernel, cudaFuncAttribute __which, int __value) {
    return cudaFuncSetAttribute(__CUPORT_KERNEL, __which, __value);
}
__CUPORT_FORM cudaFuncSetCacheConfig(_T *__kernel, cudaFuncCache __config) {
    return cudaFuncSetCacheConfig(__CUPORT_KERNEL, __config);
}
__CUPORT_FORM cudaFuncSetSharedMemConfig(_T *__kernel, cudaSharedMemConfig __config) {
    return cudaFuncSetSharedMemConfig(__CUPORT_KERNEL, __config);
}
__CUPORT_FORM cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *__out, _T __kernel, int __threads,
                                                            size_t __shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(__out, __CUPORT_KERNEL, __threads, __shared);
}
__CUPORT_FORM cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *__out, _T __kernel,
                                                                     int __threads, size_t __shared,
                                                                     unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(__out, __CUPORT_KERNEL, __threads, __shared);
}
__CUPORT_FORM cudaOccupancyAvailableDynamicSMemPerBlock(size_t *__out, _T __kernel, int __blocks,
                                                        int __threads) {
    return cudaOccupancyAvailableDynamicSMemPerBlock(__out, __CUPORT_KERNEL, __blocks, __threads);
}

/* Finds the largest block among those that keep the most threads on a compute unit. */
template <class _Shared, class _T>
inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *__grid, int *__block,
                                                                  _T __kernel, _Shared __shared,
                                                                  int __limit = 0) {
    cudaFuncAttributes __facts;
    int __device, __units, __best = 0;
    cudaError_t __error = cudaFuncGetAttributes(&__facts, __CUPORT_KERNEL);
    if (!__error) __error = cudaGetDevice(&__device);
    if (!__error) __error = cudaDeviceGetAttribute(&__units, cudaDevAttrMultiProcessorCount, __device);
    if (!__error && (!__grid || !__block || __limit < 0)) __error = cudaErrorInvalidValue;
    if (__error) return __error;
    if (!__limit || __limit > __facts.maxThreadsPerBlock) __limit = __facts.maxThreadsPerBlock;
    *__grid = *__block = 0;
    for (int __threads = __limit; !__error && __threads > 0; __threads = (__threads - 1) / 32 * 32) {
        int __blocks = 0;
        __error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&__blocks, __CUPORT_KERNEL, __threads,
                                                                (size_t)__shared(__threads));
        if (__blocks * __threads > __best) {
            __best = __blocks * __threads;
            *__grid = __blocks * __units;
            *__block = __threads;
        }
    }
    return __error;
}

namespace __cuport {
struct fixed_bytes {
    size_t __bytes;
    size_t operator()(int) const { return __bytes; }
};
}

__CUPORT_FORM cudaOccupancyMaxPotentialBlockSize(int *__grid, int *__block, _T __kernel,
                                                 size_t __bytes = 0, int __limit = 0) {
    __cuport::fixed_bytes __shared = {__bytes};
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(__grid, __block, __kernel, __shared, __limit);
}
__CUPORT_FORM cudaOccupancyMaxPotentialBlockSizeWithFlags(int *__grid, int *__block, _T __kernel,
                                                          size_t __bytes = 0, int __limit = 0,
                                                          unsigned = 0) {
    return cudaOccupancyMaxPotentialBlockSize(__grid, __block, __kernel, __bytes, __limit);
}

#if __cplusplus >= 201103L
template <class... _Parameters, class... _Arguments>
inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *__config,
                                      void (*__kernel)(_Parameters...), _Arguments &&...__arguments) {
    return [&](_Parameters... __converted) {
        void *__addresses[] = {(void *)__builtin_addressof(__converted)..., nullptr};
        return cudaLaunchKernelExC(__config, __CUPORT_KERNEL, __addresses);
    }(static_cast<_Arguments &&>(__arguments)...);
}
#endif
#undef __CUPORT_KERNEL
#undef __CUPORT_FORM

/* The forms of CUDA 13. */
inline cudaError_t cudaMemPrefetchAsync(const void *__start, size_t __bytes, cudaMemLocation __to,
                                        unsigned, cudaStream_t __stream = 0) {
    int __device = __to.type == cudaMemLocationTypeDevice ? __to.id : cudaCpuDeviceId;
    return cudaMemPrefetchAsync(__start, __bytes, __device, __stream);
}
inline cudaError_t cudaMemAdvise(const void *__start, size_t __bytes, cudaMemoryAdvise __advice,
                                 cudaMemLocation __at) {
    int __device = __at.type == cudaMemLocationTypeDevice ? __at.id : cudaCpuDeviceId;
    return cudaMemAdvise(__start, __bytes, __advice, __device);
}

/* The forms of CUDA 11. */
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *__out, cudaGraph_t __graph,
                                        cudaGraphNode_t *, char *__log, size_t __room) {
    if (__log && __room) *__log = 0;
    return cudaGraphInstantiate(__out, __graph, 0);
}
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t __instance, cudaGraph_t __graph,
                                       cudaGraphNode_t *__node, cudaGraphExecUpdateResult *__result) {
    cudaGraphExecUpdateResultInfo __info = {cudaGraphExecUpdateError, 0, 0};
    cudaError_t __error = cudaGraphExecUpdate(__instance, __graph, &__info);
    if (__node) *__node = __info.errorNode;
    if (__result) *__result = __info.result;
    return __error;
}

}
