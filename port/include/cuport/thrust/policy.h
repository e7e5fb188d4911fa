// Execution policies, and how an algorithm finds its steps.
#pragma once
#pragma GCC system_header
#include "functional.h"
#include "serial.h"

#define THRUST_VERSION 200001
#define THRUST_MAJOR_VERSION 2
#define THRUST_MINOR_VERSION 0
#define THRUST_SUBMINOR_VERSION 1
#define THRUST_PATCH_NUMBER 0
#define THRUST_DEVICE_SYSTEM_CUDA 1
#define THRUST_DEVICE_SYSTEM_OMP 2
#define THRUST_DEVICE_SYSTEM_TBB 3
#define THRUST_DEVICE_SYSTEM_CPP 4
#ifndef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CUDA
#elif THRUST_DEVICE_SYSTEM != THRUST_DEVICE_SYSTEM_CUDA
#error "cuport's Thrust has no THRUST_DEVICE_SYSTEM but THRUST_DEVICE_SYSTEM_CUDA"
#endif

#ifdef __CUDA__
#include "parallel.h"
#endif

// Takes a step where the policy says. In a kernel each thread takes it alone; the lambda, which
// never runs, makes the device's pass build the kernels that the host's pass launches.
#if defined(__CUDA_ARCH__)
#define __CUPORT_STEP(...)                                                                                \
    if constexpr (_Where == on_device)                                                                    \
        if (false) (void)[&]() __host__ { (void)Parallel{}.__VA_ARGS__; };                                \
    return Serial::__VA_ARGS__
#elif defined(__CUDA__)
#define __CUPORT_STEP(...)                                                        \
    if constexpr (_Where == on_device) return Parallel{stream, waits}.__VA_ARGS__; \
    else return Serial::__VA_ARGS__
#else
#define __CUPORT_STEP(...)                                                                          \
    static_assert(_Where != on_device, "Thrust's algorithms run on the device only from a .cu file"); \
    return Serial::__VA_ARGS__
#endif

namespace __algo {

template <Place _Where> struct Policy {
    cudaStream_t stream;
    bool waits;

    __CUPORT_HD constexpr Policy on(cudaStream_t other) const { return {other, waits}; }
    // Working memory comes from the device's pool, whatever allocator is named.
    template <class _Allocator> __CUPORT_HD constexpr Policy operator()(_Allocator &&) const { return *this; }

    template <class... _Args> __CUPORT_HD void each(_Args... args) const { __CUPORT_STEP(each(args...)); }
    template <class _Load, class _Tp, class _Op> __CUPORT_HD _Tp reduce(Index count, _Load load, _Tp start, _Op op) const {
        __CUPORT_STEP(reduce(count, load, start, op));
    }
    template <class... _Args> __CUPORT_HD Index find(_Args... args) const { __CUPORT_STEP(find(args...)); }
    template <bool _IsInclusive, class _Tp, class... _Args> __CUPORT_HD void scan(_Args... args) const {
        __CUPORT_STEP(template scan<_IsInclusive, _Tp>(args...));
    }
    template <class _Tp, class... _Args> __CUPORT_HD void scan_by_key(_Args... args) const {
        __CUPORT_STEP(template scan_by_key<_Tp>(args...));
    }
    template <class... _Args> __CUPORT_HD Index reduce_by_key(_Args... args) const { __CUPORT_STEP(reduce_by_key(args...)); }
    template <class... _Args> __CUPORT_HD Index select(_Args... args) const { __CUPORT_STEP(select(args...)); }
    template <class... _Args> __CUPORT_HD Index partition(_Args... args) const { __CUPORT_STEP(partition(args...)); }
    template <class... _Args> __CUPORT_HD void sort(_Args... args) const { __CUPORT_STEP(sort(args...)); }
};
#undef __CUPORT_STEP

// Iterators that are anywhere run on the device.
template <class... _Args>
using PolicyFor = Policy<PlaceOf<_Args...>::value == on_host ? on_host : on_device>;

} // namespace __algo

namespace thrust {

constexpr __algo::Policy<__algo::on_host> host{}, seq{};
constexpr __algo::Policy<__algo::on_device> device{nullptr, true};

namespace cuda {
constexpr __algo::Policy<__algo::on_device> par{nullptr, true}, par_nosync{nullptr, false};
}
namespace cpp {
constexpr __algo::Policy<__algo::on_host> par{};
}
namespace system {
namespace cuda = thrust::cuda;
namespace cpp = thrust::cpp;
} // namespace system

} // namespace thrust

// An algorithm is written with a policy, `on`. These start its template and its parameters.
#define __CUPORT_WITH(...) template <__algo::Place _Where, __VA_ARGS__> __CUPORT_HD
#define __CUPORT_ON __algo::Policy<_Where> on

// Adds the forms without a policy, which go where the iterators are.
#define __CUPORT_ALGORITHM(name)                                                              \
    template <class _It, class... _Args, __CUPORT_IF(__algo::IsIterator<_It>::value)>         \
    __CUPORT_HD auto name(_It first, _Args... args)                                           \
        __CUPORT_RETURNS(thrust::name(__algo::PolicyFor<_It, _Args...>{nullptr, true}, first, args...))
