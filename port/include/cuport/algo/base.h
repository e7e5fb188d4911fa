// What CUB, Thrust and `cuda::std` are built from. A plain C++ compiler may read this one too.
//
// These headers are C++11, with `if constexpr` and folds, which clang and g++ allow in system headers.
#pragma once
#pragma GCC system_header
#include "../../cuda_runtime.h"
#include "../base.h"

#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>
// <iterator> brings all the streams with it.
#if __has_include(<bits/stl_iterator_base_types.h>)
#include <bits/stl_iterator_base_types.h>
#else
#include <iterator>
#endif

#define __CUPORT_HD __host__ __device__ __CUPORT_INLINE
#define __CUPORT_D __device__ __CUPORT_INLINE
#define __CUPORT_IF(...) typename ::std::enable_if<(__VA_ARGS__), int>::type = 0
#define __CUPORT_RETURNS(...) ->decltype(__VA_ARGS__) { return __VA_ARGS__; }
// An unrolled loop over a thread's items.
#define __CUPORT_EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

struct __half;
struct __nv_bfloat16;

namespace __algo {

typedef long long Index;

template <class _Tp> using Plain = typename std::decay<_Tp>::type;
template <class _Tp> using Same = typename std::enable_if<true, _Tp>::type;
template <bool _Is, class _Yes, class _No> using Choose = typename std::conditional<_Is, _Yes, _No>::type;
template <class _It> using ValueOf = typename std::remove_cv<typename std::iterator_traits<_It>::value_type>::type;
template <class _Tp> __host__ __device__ _Tp &&example();
// In a class, which is on neither side, the type of a device function's result can be asked from the host.
template <class _Op, class... _Args> struct Call {
    typedef decltype(example<_Op &>()(example<_Args>()...)) type;
};
template <class _Op, class... _Args> using ResultOf = typename Call<_Op, _Args...>::type;
template <class _Tp, class _Up> using IsSame = std::is_same<_Tp, _Up>;
template <class...> struct Valid {
    typedef void type;
};

// Stands for the values of a sort that has only keys.
struct Nothing {};

template <class _Tp> __CUPORT_HD constexpr _Tp least(_Tp a, Same<_Tp> b) { return b < a ? b : a; }
template <class _Tp> __CUPORT_HD constexpr _Tp most(_Tp a, Same<_Tp> b) { return a < b ? b : a; }
template <class _Tp> __CUPORT_HD constexpr _Tp pieces(_Tp count, Same<_Tp> size) {
    return (count + size - 1) / size;
}
__CUPORT_HD constexpr bool is_power_of_two(int n) { return (n & (n - 1)) == 0; }

// An array that may be `__shared__`, whatever the constructors of its elements do.
template <class _Tp, int _Count, bool = std::is_trivial<_Tp>::value> struct Slots {
    _Tp slots[_Count];
    __CUPORT_HD _Tp &operator[](int at) { return slots[at]; }
};
template <class _Tp, int _Count> struct Slots<_Tp, _Count, false> {
    alignas(_Tp) unsigned char bytes[sizeof(_Tp) * _Count];
    __CUPORT_HD _Tp &operator[](int at) { return reinterpret_cast<_Tp *>(bytes)[at]; }
};

template <size_t _Bytes>
using Unsigned = Choose<_Bytes == 1, uint8_t,
                        Choose<_Bytes == 2, uint16_t, Choose<_Bytes == 4, uint32_t, unsigned long long>>>;

template <class _Tp>
using IsNarrowFloat =
    std::integral_constant<bool, IsSame<_Tp, __half>::value || IsSame<_Tp, __nv_bfloat16>::value>;
template <class _Tp>
using IsFloat = std::integral_constant<bool, std::is_floating_point<_Tp>::value || IsNarrowFloat<_Tp>::value>;

// Whether an operator is known to add, so that the order of its operands is free.
template <class _Op> struct IsSum : std::false_type {};

} // namespace __algo
