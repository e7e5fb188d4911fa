// Loads and stores with cache hints, and questions about address spaces.
#pragma once
#pragma GCC system_header
#include "base.h"

namespace __cuport {

template <class _Tp> struct same {
    typedef _Tp type;
};

// The widest word that a type is aligned to.
template <int _Bytes> struct word {
    typedef u64 type;
};
template <> struct word<1> {
    typedef unsigned char type;
};
template <> struct word<2> {
    typedef unsigned short type;
};
template <> struct word<4> {
    typedef unsigned type;
};

// Copies a word at a time, past any cache.
template <class _Tp> __device__ inline void copy_volatile(_Tp *to, const _Tp *from) {
    typedef volatile typename word<alignof(_Tp)>::type _Word;
    for (unsigned i = 0; i < sizeof(_Tp) / sizeof(_Word); i++)
        ((_Word *)to)[i] = ((_Word *)from)[i];
}

template <class _Tp>
__device__ __CUPORT_INLINE _Tp load_volatile(const _Tp *place, std::true_type) {
    return *(const volatile _Tp *)place;
}
template <class _Tp> __device__ inline _Tp load_volatile(const _Tp *place, std::false_type) {
    _Tp value;
    copy_volatile(&value, place);
    return value;
}
template <class _Tp>
__device__ __CUPORT_INLINE void store_volatile(_Tp *place, _Tp value, std::true_type) {
    *(volatile _Tp *)place = value;
}
template <class _Tp> __device__ inline void store_volatile(_Tp *place, _Tp value, std::false_type) {
    copy_volatile(place, &value);
}

} // namespace __cuport

// The parameter is volatile only so that a program's own template of the name is preferred.
#define __CUPORT_LOAD(name, value)                                                        \
    template <class _Tp> __device__ __CUPORT_INLINE _Tp name(const volatile _Tp *place) { \
        return value;                                                                     \
    }
#define __CUPORT_STORE(name, ...)                                                    \
    template <class _Tp>                                                             \
    __device__ __CUPORT_INLINE void name(volatile _Tp *place,                        \
                                         typename __cuport::same<_Tp>::type value) { \
        __VA_ARGS__;                                                                 \
    }
__CUPORT_LOAD(__ldg, *(const _Tp *)place)
__CUPORT_LOAD(__ldca, *(const _Tp *)place)
__CUPORT_LOAD(__ldcs, *(const _Tp *)place)
__CUPORT_LOAD(__ldlu, *(const _Tp *)place)
__CUPORT_STORE(__stwb, *(_Tp *)place = value)
__CUPORT_STORE(__stcs, *(_Tp *)place = value)
// Programs use these to see other blocks' writes, so they must reach memory.
__CUPORT_LOAD(__ldcg, __cuport::load_volatile((const _Tp *)place, std::is_scalar<_Tp>()))
__CUPORT_LOAD(__ldcv, __cuport::load_volatile((const _Tp *)place, std::is_scalar<_Tp>()))
__CUPORT_STORE(__stcg, __cuport::store_volatile((_Tp *)place, value, std::is_scalar<_Tp>()))
__CUPORT_STORE(__stwt, __cuport::store_volatile((_Tp *)place, value, std::is_scalar<_Tp>()))
#undef __CUPORT_STORE
#undef __CUPORT_LOAD

#define __CUPORT_REFUSED(result, name, parameter)                                         \
    __CUPORT_WRAPPER result name(parameter) {                                             \
        __cuport_refuse("`" #name "` needs generic addresses, which OpenCL C 1.2 lacks"); \
        return 0;                                                                         \
    }
__CUPORT_REFUSED(unsigned, __isGlobal, const void *)
__CUPORT_REFUSED(unsigned, __isShared, const void *)
__CUPORT_REFUSED(unsigned, __isConstant, const void *)
__CUPORT_REFUSED(unsigned, __isLocal, const void *)
__CUPORT_REFUSED(size_t, __cvta_generic_to_constant, const void *)
__CUPORT_REFUSED(size_t, __cvta_generic_to_local, const void *)
__CUPORT_REFUSED(void *, __cvta_shared_to_generic, size_t)
__CUPORT_REFUSED(void *, __cvta_constant_to_generic, size_t)
__CUPORT_REFUSED(void *, __cvta_local_to_generic, size_t)
#undef __CUPORT_REFUSED

// A global address is its own generic one.
__CUPORT_WRAPPER size_t __cvta_generic_to_global(const void *place) { return (size_t)place; }
__CUPORT_WRAPPER void *__cvta_global_to_generic(size_t address) { return (void *)address; }

__CUPORT_WRAPPER size_t __cvta_generic_to_shared(const void *place) {
    size_t address = 0;
    if (__cuport_nvidia()) asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(place));
    else __cuport_needs_nvidia("OpenCL has no 32-bit addresses for `__cvta_generic_to_shared`");
    return address;
}
