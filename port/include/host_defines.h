/* CUDA's keywords. A plain C or C++ compiler sees only those that change a layout. */
#pragma once

#ifdef __CUDA__
#define __host__ __attribute__((host))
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
