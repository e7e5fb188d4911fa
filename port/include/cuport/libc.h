// The device's part of the C library, apart from mathematics.
#pragma once
#pragma GCC system_header
#include "base.h"

extern "C" {

__device__ int printf(const char *, ...);
__device__ void __assert_fail(const char *, const char *, unsigned, const char *)
    __attribute__((noreturn));
__device__ void *memcpy(void *, const void *, __SIZE_TYPE__);
__device__ void *memmove(void *, const void *, __SIZE_TYPE__);
__device__ void *memset(void *, int, __SIZE_TYPE__);

#ifndef __CUDA_ARCH__
// With _FORTIFY_SOURCE, this is what the host's pass makes of a kernel's printf.
extern "C++" template <class... _Args> __device__ int __printf_chk(int, const char *, _Args...);
#endif

// The port refuses a kernel that reaches these.
__device__ void *malloc(__SIZE_TYPE__);
__device__ void __cuport_free(void *) __asm__("free");
}

// This attribute keeps a function's address from being taken. So `decltype(&free)` means the host's
// function, which clang 16 would otherwise find ambiguous.
__device__ __CUPORT_INLINE void free(void *const memory __attribute__((pass_object_size(0)))) {
    __cuport_free(memory);
}

__device__ __CUPORT_INLINE int abs(int x) { return __cuport_abs_i32(x); }
__device__ __CUPORT_INLINE long labs(long x) { return __cuport_abs_i64(x); }
__device__ __CUPORT_INLINE long long llabs(long long x) { return __cuport_abs_i64(x); }

namespace std {
__device__ __CUPORT_INLINE long abs(long x) { return __cuport_abs_i64(x); }
__device__ __CUPORT_INLINE long long abs(long long x) { return __cuport_abs_i64(x); }
} // namespace std

__CUPORT_WRAPPER long long clock64() {
    long long cycles = 0;
    if (__cuport_nvidia()) asm volatile("/*native*/ mov.u64 %0, %%clock64;" : "=l"(cycles));
    else __cuport_needs_nvidia("OpenCL has no cycle counter for `clock` and `clock64`");
    return cycles;
}
__device__ __CUPORT_INLINE long clock() { return clock64(); }
