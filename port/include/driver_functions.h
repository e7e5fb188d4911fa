/* Constructors of the structs that describe boxes of memory. */
#pragma once
#include "driver_types.h"

static __inline__ __host__ __device__ struct cudaPitchedPtr
make_cudaPitchedPtr(void *__start, size_t __pitch, size_t __width, size_t __height) {
    struct cudaPitchedPtr __made = {__start, __pitch, __width, __height};
    return __made;
}

static __inline__ __host__ __device__ struct cudaPos
make_cudaPos(size_t __x, size_t __y, size_t __z) {
    struct cudaPos __made = {__x, __y, __z};
    return __made;
}

static __inline__ __host__ __device__ struct cudaExtent
make_cudaExtent(size_t __width, size_t __height, size_t __depth) {
    struct cudaExtent __made = {__width, __height, __depth};
    return __made;
}
