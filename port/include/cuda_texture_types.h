/* Legacy texture and surface references, and the calls that bind them. */
#pragma once
#include "cuda_runtime_api.h"

#ifdef __CUDA__
extern "C++" {

/* In device code, clang makes each of these a handle. */
template <class _T, int _Shape = cudaTextureType1D,
          enum cudaTextureReadMode _Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
    __host__ texture(int __normalized = 0, cudaTextureFilterMode __filter = cudaFilterModePoint,
                     cudaTextureAddressMode __mode = cudaAddressModeClamp,
                     cudaChannelFormatDesc __format = cudaCreateChannelDesc<_T>())
        : textureReference{__normalized, __filter, {__mode, __mode, __mode}, __format, 0, _Mode, 0} {}
};

template <class _T, int _Shape = cudaSurfaceType1D>
struct __attribute__((device_builtin_surface_type)) surface : surfaceReference {
    __host__ surface(cudaChannelFormatDesc __format = cudaCreateChannelDesc<_T>())
        : surfaceReference{__format} {}
};

inline cudaError_t cudaBindTexture(size_t *__offset, const textureReference &__texture,
                                   const void *__data, const cudaChannelFormatDesc &__format,
                                   size_t __bytes = UINT_MAX) {
    return cudaBindTexture(__offset, &__texture, __data, &__format, __bytes);
}
inline cudaError_t cudaBindTexture(size_t *__offset, const textureReference &__texture,
                                   const void *__data, size_t __bytes = UINT_MAX) {
    return cudaBindTexture(__offset, &__texture, __data, &__texture.channelDesc, __bytes);
}
inline cudaError_t cudaBindTexture2D(size_t *__offset, const textureReference &__texture,
                                     const void *__data, const cudaChannelFormatDesc &__format,
                                     size_t __width, size_t __height, size_t __pitch) {
    return cudaBindTexture2D(__offset, &__texture, __data, &__format, __width, __height, __pitch);
}
inline cudaError_t cudaBindTexture2D(size_t *__offset, const textureReference &__texture,
                                     const void *__data, size_t __width, size_t __height,
                                     size_t __pitch) {
    return cudaBindTexture2D(__offset, __texture, __data, __texture.channelDesc, __width, __height,
                             __pitch);
}
inline cudaError_t cudaBindTextureToArray(const textureReference &__texture,
                                          cudaArray_const_t __array,
                                          const cudaChannelFormatDesc &__format = {}) {
    return cudaBindTextureToArray(&__texture, __array, &__format);
}
inline cudaError_t cudaBindSurfaceToArray(const surfaceReference &__surface,
                                          cudaArray_const_t __array,
                                          const cudaChannelFormatDesc &__format = {}) {
    return cudaBindSurfaceToArray(&__surface, __array, &__format);
}
inline cudaError_t cudaUnbindTexture(const textureReference &__texture) {
    return cudaUnbindTexture(&__texture);
}
inline cudaError_t cudaGetTextureAlignmentOffset(size_t *__offset,
                                                 const textureReference &__texture) {
    return cudaGetTextureAlignmentOffset(__offset, &__texture);
}

}
#endif
