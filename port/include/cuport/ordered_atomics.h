// The __nv_atomic functions: relaxed atomics, with the fences that their order calls for.
#pragma once
#pragma GCC system_header
#include "atomics.h"
#include "memory.h"
#include "threads.h"

enum {
    __NV_ATOMIC_RELAXED,
    __NV_ATOMIC_CONSUME,
    __NV_ATOMIC_ACQUIRE,
    __NV_ATOMIC_RELEASE,
    __NV_ATOMIC_ACQ_REL,
    __NV_ATOMIC_SEQ_CST
};
enum {
    __NV_THREAD_SCOPE_THREAD,
    __NV_THREAD_SCOPE_BLOCK,
    __NV_THREAD_SCOPE_CLUSTER,
    __NV_THREAD_SCOPE_DEVICE,
    __NV_THREAD_SCOPE_SYSTEM
};
#define __CUPORT_ORDERED int order, int scope = __NV_THREAD_SCOPE_SYSTEM

__CUPORT_WRAPPER void __nv_atomic_thread_fence(__CUPORT_ORDERED) {
    if (order == __NV_ATOMIC_RELAXED) return;
    if (scope <= __NV_THREAD_SCOPE_BLOCK) __threadfence_block<>();
    else if (scope <= __NV_THREAD_SCOPE_DEVICE) __threadfence<>();
    else __threadfence_system<>();
}

namespace __cuport {

__CUPORT_WRAPPER void fence_before(int order, int scope) {
    if (order >= __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence<>(order, scope);
}
__CUPORT_WRAPPER void fence_after(int order, int scope) {
    if (order != __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence<>(order, scope);
}

// The types in which atomicAdd and its kin take a _Tp: its bits, its sum, and its order.
template <class _Tp> struct atomic_as {
    static_assert(sizeof(_Tp) == 4 || sizeof(_Tp) == 8, "cuport's atomics work on 4 or 8 bytes");
    typedef typename word<sizeof(_Tp)>::type bits;
    typedef typename std::conditional<std::is_floating_point<_Tp>::value, _Tp, bits>::type sum;
    typedef typename std::conditional<std::is_integral<_Tp>::value && std::is_signed<_Tp>::value,
                                      typename std::make_signed<bits>::type, sum>::type order;
};

template <class _To, class _From> __device__ __CUPORT_INLINE _To reread(_From from) {
    _To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

// atomicMin and atomicMax, for floats too.
#define __CUPORT_EXTREME(name, for_integers, pick)                                    \
    template <class _Tp> __device__ __CUPORT_INLINE _Tp name(_Tp *place, _Tp value) { \
        return for_integers<>(place, value);                                          \
    }                                                                                 \
    __CUPORT_REAL_EXTREME(name, float, pick)                                          \
    __CUPORT_REAL_EXTREME(name, double, pick)
#define __CUPORT_REAL_EXTREME(name, T, pick)                                                    \
    __CUPORT_FUNCTION T name(T *place, T value) {                                               \
        decltype(bits_of(value)) old, seen = 0;                                                 \
        do {                                                                                    \
            old = seen;                                                                         \
            seen = atomicCAS<>((decltype(old) *)place, old, bits_of(pick(T##_of(old), value))); \
        } while (seen != old);                                                                  \
        return T##_of(old);                                                                     \
    }
__CUPORT_EXTREME(atomic_least, atomicMin, fmin)
__CUPORT_EXTREME(atomic_greatest, atomicMax, fmax)
#undef __CUPORT_REAL_EXTREME
#undef __CUPORT_EXTREME

} // namespace __cuport

#define __CUPORT_VALUE typename __cuport::same<_Tp>::type
#define __CUPORT_GENERIC template <class _Tp> __device__ __CUPORT_INLINE
#define __CUPORT_MODIFY(name, function, as, operand)                                \
    __CUPORT_GENERIC _Tp name(_Tp *place, __CUPORT_VALUE value, __CUPORT_ORDERED) { \
        typedef typename __cuport::atomic_as<_Tp>::as _As;                          \
        __cuport::fence_before(order, scope);                                       \
        _As old = function<>((_As *)place, operand);                                \
        __cuport::fence_after(order, scope);                                        \
        return __cuport::reread<_Tp>(old);                                          \
    }
#define __CUPORT_FETCH(op, function, as, operand)                                                \
    __CUPORT_MODIFY(__nv_atomic_fetch_##op, function, as, operand)                               \
    __CUPORT_GENERIC void __nv_atomic_##op(_Tp *place, __CUPORT_VALUE value, __CUPORT_ORDERED) { \
        __nv_atomic_fetch_##op(place, value, order, scope);                                      \
    }
__CUPORT_FETCH(add, atomicAdd, sum, _As(value))
__CUPORT_FETCH(sub, atomicAdd, sum, -_As(value))
__CUPORT_FETCH(and, atomicAnd, bits, _As(value))
__CUPORT_FETCH(or, atomicOr, bits, _As(value))
__CUPORT_FETCH(xor, atomicXor, bits, _As(value))
__CUPORT_FETCH(min, __cuport::atomic_least, order, _As(value))
__CUPORT_FETCH(max, __cuport::atomic_greatest, order, _As(value))
__CUPORT_MODIFY(__nv_atomic_exchange_n, atomicExch, bits, __cuport::reread<_As>(value))

__CUPORT_GENERIC void __nv_atomic_exchange(_Tp *place, _Tp *value, _Tp *old, __CUPORT_ORDERED) {
    *old = __nv_atomic_exchange_n(place, *value, order, scope);
}

// The order of a failure is never stronger than that of a success.
__CUPORT_GENERIC bool __nv_atomic_compare_exchange_n(_Tp *place, _Tp *expected,
                                                     __CUPORT_VALUE value, bool, int order, int,
                                                     int scope = __NV_THREAD_SCOPE_SYSTEM) {
    typedef typename __cuport::atomic_as<_Tp>::bits _As;
    _As wanted = __cuport::reread<_As>(*expected);
    __cuport::fence_before(order, scope);
    _As old = atomicCAS<>((_As *)place, wanted, __cuport::reread<_As>(value));
    __nv_atomic_thread_fence<>(order, scope);
    if (old != wanted) *expected = __cuport::reread<_Tp>(old);
    return old == wanted;
}
__CUPORT_GENERIC bool __nv_atomic_compare_exchange(_Tp *place, _Tp *expected, _Tp *value, bool weak,
                                                   int order, int failure,
                                                   int scope = __NV_THREAD_SCOPE_SYSTEM) {
    return __nv_atomic_compare_exchange_n(place, expected, *value, weak, order, failure, scope);
}

__CUPORT_GENERIC _Tp __nv_atomic_load_n(const _Tp *place, __CUPORT_ORDERED) {
    static_assert(sizeof(_Tp) <= 8, "cuport's atomics work on at most 8 bytes");
    __cuport::fence_before(order, scope);
    _Tp value = __ldcv(place);
    __cuport::fence_after(order, scope);
    return value;
}
__CUPORT_GENERIC void __nv_atomic_store_n(_Tp *place, __CUPORT_VALUE value, __CUPORT_ORDERED) {
    static_assert(sizeof(_Tp) <= 8, "cuport's atomics work on at most 8 bytes");
    __cuport::fence_before(order, scope);
    __stwt(place, value);
}
__CUPORT_GENERIC void __nv_atomic_load(const _Tp *place, _Tp *value, __CUPORT_ORDERED) {
    *value = __nv_atomic_load_n(place, order, scope);
}
__CUPORT_GENERIC void __nv_atomic_store(_Tp *place, _Tp *value, __CUPORT_ORDERED) {
    __nv_atomic_store_n(place, *value, order, scope);
}
#undef __CUPORT_FETCH
#undef __CUPORT_MODIFY
#undef __CUPORT_GENERIC
#undef __CUPORT_VALUE
#undef __CUPORT_ORDERED
