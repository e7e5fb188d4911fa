/* The runtime API, with the arguments that CUDA documents. */
#ifndef __CUDA_RUNTIME_API_H__
#define __CUDA_RUNTIME_API_H__

#define CUDART_VERSION 12000

#include "builtin_types.h"
#include "driver_functions.h"
#include "library_types.h"

/* Device code may name these too, so that cuport, and not clang, says why it cannot call them. */
#define __CUPORT_API __host__ __device__

#ifdef __cplusplus
#define __CUPORT_OR(value) = value
extern "C" {
#else
#define __CUPORT_OR(value)
#endif

/* == Errors and versions == */
__CUPORT_API cudaError_t cudaGetLastError(void);
__CUPORT_API cudaError_t cudaPeekAtLastError(void);
__CUPORT_API const char *cudaGetErrorName(cudaError_t);
__CUPORT_API const char *cudaGetErrorString(cudaError_t);
__CUPORT_API cudaError_t cudaDriverGetVersion(int *);
__CUPORT_API cudaError_t cudaRuntimeGetVersion(int *);

/* == Devices == */
__CUPORT_API cudaError_t cudaGetDeviceCount(int *);
__CUPORT_API cudaError_t cudaGetDevice(int *);
__CUPORT_API cudaError_t cudaSetDevice(int);
__CUPORT_API cudaError_t cudaInitDevice(int, unsigned, unsigned);
__CUPORT_API cudaError_t cudaChooseDevice(int *, const struct cudaDeviceProp *);
__CUPORT_API cudaError_t cudaSetValidDevices(int *, int);
__CUPORT_API cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *, int);
__CUPORT_API cudaError_t cudaDeviceGetAttribute(int *, enum cudaDeviceAttr, int);
__CUPORT_API cudaError_t cudaDeviceGetPCIBusId(char *, int, int);
__CUPORT_API cudaError_t cudaDeviceSynchronize(void);
__CUPORT_API cudaError_t cudaDeviceReset(void);
__CUPORT_API cudaError_t cudaSetDeviceFlags(unsigned);
__CUPORT_API cudaError_t cudaGetDeviceFlags(unsigned *);
__CUPORT_API cudaError_t cudaDeviceSetLimit(enum cudaLimit, size_t);
__CUPORT_API cudaError_t cudaDeviceGetLimit(size_t *, enum cudaLimit);
__CUPORT_API cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache);
__CUPORT_API cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *);
__CUPORT_API cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig);
__CUPORT_API cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *);
__CUPORT_API cudaError_t cudaCtxResetPersistingL2Cache(void);
__CUPORT_API cudaError_t cudaDeviceCanAccessPeer(int *, int, int);
__CUPORT_API cudaError_t cudaDeviceGetP2PAttribute(int *, enum cudaDeviceP2PAttr, int, int);
__CUPORT_API cudaError_t cudaDeviceEnablePeerAccess(int, unsigned);
__CUPORT_API cudaError_t cudaDeviceDisablePeerAccess(int);

/* == Old names == */
__CUPORT_API cudaError_t cudaThreadSynchronize(void);
__CUPORT_API cudaError_t cudaThreadExit(void);
__CUPORT_API cudaError_t cudaThreadSetLimit(enum cudaLimit, size_t);
__CUPORT_API cudaError_t cudaThreadGetLimit(size_t *, enum cudaLimit);
__CUPORT_API cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache);
__CUPORT_API cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache *);

/* == Device memory == */
__CUPORT_API cudaError_t cudaMalloc(void **, size_t);
__CUPORT_API cudaError_t cudaMallocPitch(void **, size_t *, size_t, size_t);
__CUPORT_API cudaError_t cudaMalloc3D(struct cudaPitchedPtr *, struct cudaExtent);
__CUPORT_API cudaError_t cudaFree(void *);
__CUPORT_API cudaError_t cudaMemGetInfo(size_t *, size_t *);
__CUPORT_API cudaError_t cudaMallocAsync(void **, size_t, cudaStream_t);
__CUPORT_API cudaError_t cudaFreeAsync(void *, cudaStream_t);
__CUPORT_API cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *, int);
__CUPORT_API cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *, int);
__CUPORT_API cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, enum cudaMemPoolAttr, void *);
__CUPORT_API cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, enum cudaMemPoolAttr, void *);
__CUPORT_API cudaError_t cudaMemPoolCreate(cudaMemPool_t *, const struct cudaMemPoolProps *);
__CUPORT_API cudaError_t cudaMemPoolDestroy(cudaMemPool_t);
__CUPORT_API cudaError_t cudaDeviceSetMemPool(int, cudaMemPool_t);
__CUPORT_API cudaError_t cudaMallocFromPoolAsync(void **, size_t, cudaMemPool_t, cudaStream_t);
__CUPORT_API cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t);
__CUPORT_API cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *, const void *);

/* == Pinned and managed memory == */
__CUPORT_API cudaError_t cudaMallocHost(void **, size_t);
__CUPORT_API cudaError_t cudaHostAlloc(void **, size_t, unsigned);
__CUPORT_API cudaError_t cudaFreeHost(void *);
__CUPORT_API cudaError_t cudaHostRegister(void *, size_t, unsigned);
__CUPORT_API cudaError_t cudaHostUnregister(void *);
__CUPORT_API cudaError_t cudaHostGetDevicePointer(void **, void *, unsigned);
__CUPORT_API cudaError_t cudaHostGetFlags(unsigned *, void *);
__CUPORT_API cudaError_t cudaMallocManaged(
    void **, size_t, unsigned __CUPORT_OR(cudaMemAttachGlobal));
__CUPORT_API cudaError_t cudaMemPrefetchAsync(
    const void *, size_t, int, cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemAdvise(const void *, size_t, enum cudaMemoryAdvise, int);
__CUPORT_API cudaError_t cudaStreamAttachMemAsync(
    cudaStream_t, void *, size_t __CUPORT_OR(0), unsigned __CUPORT_OR(cudaMemAttachSingle));

/* == Copies and fills == */
__CUPORT_API cudaError_t cudaMemcpy(void *, const void *, size_t, enum cudaMemcpyKind);
__CUPORT_API cudaError_t cudaMemcpyAsync(
    void *, const void *, size_t, enum cudaMemcpyKind, cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemcpy2D(
    void *, size_t, const void *, size_t, size_t, size_t, enum cudaMemcpyKind);
__CUPORT_API cudaError_t cudaMemcpy2DAsync(
    void *, size_t, const void *, size_t, size_t, size_t, enum cudaMemcpyKind,
    cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *);
__CUPORT_API cudaError_t cudaMemcpy3DAsync(
    const struct cudaMemcpy3DParms *, cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemcpyPeer(void *, int, const void *, int, size_t);
__CUPORT_API cudaError_t cudaMemcpyPeerAsync(
    void *, int, const void *, int, size_t, cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemset(void *, int, size_t);
__CUPORT_API cudaError_t cudaMemsetAsync(void *, int, size_t, cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemset2D(void *, size_t, int, size_t, size_t);
__CUPORT_API cudaError_t cudaMemset2DAsync(
    void *, size_t, int, size_t, size_t, cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemset3D(struct cudaPitchedPtr, int, struct cudaExtent);
__CUPORT_API cudaError_t cudaMemset3DAsync(
    struct cudaPitchedPtr, int, struct cudaExtent, cudaStream_t __CUPORT_OR(0));

/* == Symbols == */
__CUPORT_API cudaError_t cudaMemcpyToSymbol(
    const void *, const void *, size_t, size_t __CUPORT_OR(0),
    enum cudaMemcpyKind __CUPORT_OR(cudaMemcpyHostToDevice));
__CUPORT_API cudaError_t cudaMemcpyToSymbolAsync(
    const void *, const void *, size_t, size_t, enum cudaMemcpyKind, cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemcpyFromSymbol(
    void *, const void *, size_t, size_t __CUPORT_OR(0),
    enum cudaMemcpyKind __CUPORT_OR(cudaMemcpyDeviceToHost));
__CUPORT_API cudaError_t cudaMemcpyFromSymbolAsync(
    void *, const void *, size_t, size_t, enum cudaMemcpyKind, cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaGetSymbolAddress(void **, const void *);
__CUPORT_API cudaError_t cudaGetSymbolSize(size_t *, const void *);

/* == Streams == */
__CUPORT_API cudaError_t cudaStreamCreate(cudaStream_t *);
__CUPORT_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t *, unsigned);
__CUPORT_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t *, unsigned, int);
__CUPORT_API cudaError_t cudaDeviceGetStreamPriorityRange(int *, int *);
__CUPORT_API cudaError_t cudaStreamGetPriority(cudaStream_t, int *);
__CUPORT_API cudaError_t cudaStreamGetFlags(cudaStream_t, unsigned *);
__CUPORT_API cudaError_t cudaStreamSetAttribute(
    cudaStream_t, cudaLaunchAttributeID, const cudaLaunchAttributeValue *);
__CUPORT_API cudaError_t cudaStreamDestroy(cudaStream_t);
__CUPORT_API cudaError_t cudaStreamSynchronize(cudaStream_t);
__CUPORT_API cudaError_t cudaStreamQuery(cudaStream_t);
__CUPORT_API cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaStreamAddCallback(
    cudaStream_t, cudaStreamCallback_t, void *, unsigned);
__CUPORT_API cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t, void *);

/* == Events == */
__CUPORT_API cudaError_t cudaEventCreate(cudaEvent_t *);
__CUPORT_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t *, unsigned);
__CUPORT_API cudaError_t cudaEventDestroy(cudaEvent_t);
__CUPORT_API cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaEventRecordWithFlags(
    cudaEvent_t, cudaStream_t __CUPORT_OR(0), unsigned __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaEventQuery(cudaEvent_t);
__CUPORT_API cudaError_t cudaEventSynchronize(cudaEvent_t);
__CUPORT_API cudaError_t cudaEventElapsedTime(float *, cudaEvent_t, cudaEvent_t);

/* == Launches and kernels == */
__CUPORT_API cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t);
__CUPORT_API cudaError_t cudaLaunchCooperativeKernel(
    const void *, dim3, dim3, void **, size_t, cudaStream_t);
__CUPORT_API cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *, const void *, void **);
__CUPORT_API cudaError_t cudaConfigureCall(
    dim3, dim3, size_t __CUPORT_OR(0), cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaSetupArgument(const void *, size_t, size_t);
__CUPORT_API cudaError_t cudaLaunch(const void *);
__CUPORT_API unsigned __cudaPushCallConfiguration(
    dim3, dim3, size_t __CUPORT_OR(0), cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t __cudaPopCallConfiguration(dim3 *, dim3 *, size_t *, void *);
__CUPORT_API cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *, const void *);
__CUPORT_API cudaError_t cudaFuncSetAttribute(const void *, enum cudaFuncAttribute, int);
__CUPORT_API cudaError_t cudaFuncSetCacheConfig(const void *, enum cudaFuncCache);
__CUPORT_API cudaError_t cudaFuncSetSharedMemConfig(const void *, enum cudaSharedMemConfig);
__CUPORT_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    int *, const void *, int, size_t);
__CUPORT_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *, const void *, int, size_t, unsigned);
__CUPORT_API cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(
    size_t *, const void *, int, int);

/* == Graphs == */
__CUPORT_API cudaError_t cudaStreamBeginCapture(cudaStream_t, enum cudaStreamCaptureMode);
__CUPORT_API cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t *);
__CUPORT_API cudaError_t cudaStreamIsCapturing(cudaStream_t, enum cudaStreamCaptureStatus *);
__CUPORT_API cudaError_t cudaStreamGetCaptureInfo(
    cudaStream_t, enum cudaStreamCaptureStatus *, unsigned long long * __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *);
__CUPORT_API cudaError_t cudaGraphCreate(cudaGraph_t *, unsigned);
__CUPORT_API cudaError_t cudaGraphClone(cudaGraph_t *, cudaGraph_t);
__CUPORT_API cudaError_t cudaGraphDestroy(cudaGraph_t);
__CUPORT_API cudaError_t cudaGraphAddKernelNode(
    cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *, size_t,
    const struct cudaKernelNodeParams *);
__CUPORT_API cudaError_t cudaGraphAddMemcpyNode(
    cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *, size_t,
    const struct cudaMemcpy3DParms *);
__CUPORT_API cudaError_t cudaGraphAddMemcpyNode1D(
    cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *, size_t, void *, const void *, size_t,
    enum cudaMemcpyKind);
__CUPORT_API cudaError_t cudaGraphAddMemsetNode(
    cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *, size_t,
    const struct cudaMemsetParams *);
__CUPORT_API cudaError_t cudaGraphAddHostNode(
    cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *, size_t,
    const struct cudaHostNodeParams *);
__CUPORT_API cudaError_t cudaGraphAddChildGraphNode(
    cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *, size_t, cudaGraph_t);
__CUPORT_API cudaError_t cudaGraphAddEmptyNode(
    cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *, size_t);
__CUPORT_API cudaError_t cudaGraphAddDependencies(
    cudaGraph_t, const cudaGraphNode_t *, const cudaGraphNode_t *, size_t);
__CUPORT_API cudaError_t cudaGraphGetNodes(cudaGraph_t, cudaGraphNode_t *, size_t *);
__CUPORT_API cudaError_t cudaGraphInstantiate(
    cudaGraphExec_t *, cudaGraph_t, size_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaGraphInstantiateWithFlags(
    cudaGraphExec_t *, cudaGraph_t, size_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaGraphExecKernelNodeSetParams(
    cudaGraphExec_t, cudaGraphNode_t, const struct cudaKernelNodeParams *);
__CUPORT_API cudaError_t cudaGraphExecUpdate(
    cudaGraphExec_t, cudaGraph_t, cudaGraphExecUpdateResultInfo *);
__CUPORT_API cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t);
__CUPORT_API cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t);
__CUPORT_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t);

/* == Arrays == */
__CUPORT_API struct cudaChannelFormatDesc cudaCreateChannelDesc(
    int, int, int, int, enum cudaChannelFormatKind);
__CUPORT_API cudaError_t cudaMallocArray(
    cudaArray_t *, const struct cudaChannelFormatDesc *, size_t, size_t __CUPORT_OR(0),
    unsigned __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMalloc3DArray(
    cudaArray_t *, const struct cudaChannelFormatDesc *, struct cudaExtent,
    unsigned __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaFreeArray(cudaArray_t);
__CUPORT_API cudaError_t cudaArrayGetInfo(
    struct cudaChannelFormatDesc *, struct cudaExtent *, unsigned *, cudaArray_t);
__CUPORT_API cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *, cudaArray_const_t);
__CUPORT_API cudaError_t cudaMemcpyToArray(
    cudaArray_t, size_t, size_t, const void *, size_t, enum cudaMemcpyKind);
__CUPORT_API cudaError_t cudaMemcpyToArrayAsync(
    cudaArray_t, size_t, size_t, const void *, size_t, enum cudaMemcpyKind,
    cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemcpyFromArray(
    void *, cudaArray_const_t, size_t, size_t, size_t, enum cudaMemcpyKind);
__CUPORT_API cudaError_t cudaMemcpyFromArrayAsync(
    void *, cudaArray_const_t, size_t, size_t, size_t, enum cudaMemcpyKind,
    cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemcpyArrayToArray(
    cudaArray_t, size_t, size_t, cudaArray_const_t, size_t, size_t, size_t,
    enum cudaMemcpyKind __CUPORT_OR(cudaMemcpyDeviceToDevice));
__CUPORT_API cudaError_t cudaMemcpy2DToArray(
    cudaArray_t, size_t, size_t, const void *, size_t, size_t, size_t, enum cudaMemcpyKind);
__CUPORT_API cudaError_t cudaMemcpy2DToArrayAsync(
    cudaArray_t, size_t, size_t, const void *, size_t, size_t, size_t, enum cudaMemcpyKind,
    cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemcpy2DFromArray(
    void *, size_t, cudaArray_const_t, size_t, size_t, size_t, size_t, enum cudaMemcpyKind);
__CUPORT_API cudaError_t cudaMemcpy2DFromArrayAsync(
    void *, size_t, cudaArray_const_t, size_t, size_t, size_t, size_t, enum cudaMemcpyKind,
    cudaStream_t __CUPORT_OR(0));
__CUPORT_API cudaError_t cudaMemcpy2DArrayToArray(
    cudaArray_t, size_t, size_t, cudaArray_const_t, size_t, size_t, size_t, size_t,
    enum cudaMemcpyKind __CUPORT_OR(cudaMemcpyDeviceToDevice));

/* == Texture and surface objects == */
__CUPORT_API cudaError_t cudaCreateTextureObject(
    cudaTextureObject_t *, const struct cudaResourceDesc *, const struct cudaTextureDesc *,
    const struct cudaResourceViewDesc *);
__CUPORT_API cudaError_t cudaDestroyTextureObject(cudaTextureObject_t);
__CUPORT_API cudaError_t cudaGetTextureObjectResourceDesc(
    struct cudaResourceDesc *, cudaTextureObject_t);
__CUPORT_API cudaError_t cudaGetTextureObjectTextureDesc(
    struct cudaTextureDesc *, cudaTextureObject_t);
__CUPORT_API cudaError_t cudaCreateSurfaceObject(
    cudaSurfaceObject_t *, const struct cudaResourceDesc *);
__CUPORT_API cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t);
__CUPORT_API cudaError_t cudaGetSurfaceObjectResourceDesc(
    struct cudaResourceDesc *, cudaSurfaceObject_t);

/* == Texture and surface references == */
__CUPORT_API cudaError_t cudaBindTexture(
    size_t *, const struct textureReference *, const void *, const struct cudaChannelFormatDesc *,
    size_t __CUPORT_OR(UINT_MAX));
__CUPORT_API cudaError_t cudaBindTexture2D(
    size_t *, const struct textureReference *, const void *, const struct cudaChannelFormatDesc *,
    size_t, size_t, size_t);
__CUPORT_API cudaError_t cudaBindTextureToArray(
    const struct textureReference *, cudaArray_const_t, const struct cudaChannelFormatDesc *);
__CUPORT_API cudaError_t cudaBindSurfaceToArray(
    const struct surfaceReference *, cudaArray_const_t, const struct cudaChannelFormatDesc *);
__CUPORT_API cudaError_t cudaUnbindTexture(const struct textureReference *);
__CUPORT_API cudaError_t cudaGetTextureAlignmentOffset(size_t *, const struct textureReference *);
__CUPORT_API cudaError_t cudaGetTextureReference(const struct textureReference **, const void *);

#ifdef __cplusplus
}
#include "channel_descriptor.h"
#include "cuport/host_overloads.h"
#endif
#undef __CUPORT_OR

#include "cuport/register_file.h"

#endif
