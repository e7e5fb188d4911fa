// The built-in variables, barriers and fences.
#pragma once
#pragma GCC system_header
#include "../vector_types.h"
#include "base.h"

// Each member is a property, so reading `threadIdx.x` reads a register and no memory.
#define __CUPORT_AXIS(reg, axis)                                \
    __declspec(property(get = __get_##axis)) unsigned axis;     \
    static __device__ __CUPORT_INLINE unsigned __get_##axis() { \
        return __nvvm_read_ptx_sreg_##reg##_##axis();           \
    }
#define __CUPORT_VARIABLE(name, reg)                        \
    struct __cuport_##name {                                \
        __CUPORT_AXIS(reg, x)                               \
        __CUPORT_AXIS(reg, y)                               \
        __CUPORT_AXIS(reg, z)                               \
        __device__ __CUPORT_INLINE operator uint3() const { \
            return uint3{__get_x(), __get_y(), __get_z()};  \
        }                                                   \
        __device__ __CUPORT_INLINE operator dim3() const {  \
            return dim3(__get_x(), __get_y(), __get_z());   \
        }                                                   \
    };                                                      \
    constexpr __cuport_##name name{};
__CUPORT_VARIABLE(threadIdx, tid)
__CUPORT_VARIABLE(blockIdx, ctaid)
__CUPORT_VARIABLE(blockDim, ntid)
__CUPORT_VARIABLE(gridDim, nctaid)
#undef __CUPORT_VARIABLE
#undef __CUPORT_AXIS

constexpr int warpSize = 32;

// __syncthreads is a built-in function of clang's.
__CUPORT_WRAPPER int __syncthreads_count(int holds) { return __cuport_block_count(holds != 0); }
__CUPORT_WRAPPER int __syncthreads_and(int holds) { return __cuport_block_count(holds == 0) == 0; }
__CUPORT_WRAPPER int __syncthreads_or(int holds) { return __cuport_block_count(holds != 0) != 0; }

#define __CUPORT_FENCE(name, scope)                                                       \
    __CUPORT_WRAPPER void name() {                                                        \
        if (__cuport_nvidia()) asm volatile("/*native*/ membar." scope ";" ::: "memory"); \
        else __cuport_fence();                                                            \
    }
__CUPORT_FENCE(__threadfence_block, "cta")
__CUPORT_FENCE(__threadfence, "gl")
__CUPORT_FENCE(__cuport_system_fence, "sys")
#undef __CUPORT_FENCE
__CUPORT_WRAPPER void __threadfence_system() {
    __cuport_meets_host();
    __cuport_system_fence<>();
}

__CUPORT_WRAPPER void __trap() { __builtin_trap(); }
__CUPORT_WRAPPER void __brkpt() { __builtin_trap(); }
__CUPORT_WRAPPER void __prof_trigger(int) {}

// A kernel never starts before the one that it depends on has ended.
__CUPORT_WRAPPER void cudaGridDependencySynchronize() {}
__CUPORT_WRAPPER void cudaTriggerProgrammaticLaunchCompletion() {}

// CUDA promises a sleep of anything from no time to twice the time.
__CUPORT_WRAPPER void __nanosleep(unsigned time) {
    if (__cuport_nvidia()) asm volatile("/*native*/ nanosleep.u32 %0;" ::"r"(time));
}
