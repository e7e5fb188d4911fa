/* CUDA's keywords. A plain C or C++ compiler sees only those that change a layout. */
#pragma once

#ifdef __CUDA__
/* clang emits an internal function only if it is used, and only then minds what it calls. */
#if defined(__CUPORT_ONLY_USED) && defined(__CUDA_ARCH__) && !defined(__CUDACC_RDC__)
#define __host__ __attribute__((host, internal_linkage))
#else
#define __host__ __attribute__((host))
#endif
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
/* The runtime knows a managed variable by the section of its host copy. */
#ifdef __CUDA_ARCH__
#define __managed__ __attribute__((device))
#else
#define __managed__ __attribute__((device, section("cuport_managed")))
#endif
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
/* What `cuport cc` makes of a shared variable whose type has a constructor. */
#define __CUPORT_UNMADE(name)                                       \
    __shared__ __align__(alignof(__cuport_type_##name))             \
        char __cuport_bytes_##name[sizeof(__cuport_type_##name)];   \
    __cuport_type_##name &name = *(__cuport_type_##name *)__cuport_bytes_##name
/* __noinline__ is a keyword of clang's. */
#else
#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#ifndef __global__
#define __global__
#endif
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#ifdef __cplusplus
#define __forceinline__ inline
#else
#define __forceinline__ __inline__
#endif
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __grid_constant__
#define __inline_hint__
#define __maxnreg__(count)
#define __nv_pure__
#define __device_builtin__

#define CUDARTAPI
#define CUDART_CB
