// The part of libcu++ that is the standard library again. What is `constexpr` there runs on the device.
#pragma once
#pragma GCC system_header
#include "base.h"
#include "tuple.h"

namespace __algo {

// The limits of a 16-bit float with this many bits of fraction.
template <class _Tp, int _Fraction, int _Digits10, int _Exponent10> struct NarrowLimits {
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false,
                          has_infinity = true, has_quiet_NaN = true, is_bounded = true;
    static constexpr int radix = 2, digits = _Fraction + 1, digits10 = _Digits10,
                         max_exponent = 1 << (14 - _Fraction), min_exponent = 3 - max_exponent,
                         max_exponent10 = _Exponent10;

#define __CUPORT_LIMIT(name, bits) \
    static __CUPORT_HD constexpr _Tp name() { return __builtin_bit_cast(_Tp, uint16_t(bits)); }
    __CUPORT_LIMIT(infinity, 0x8000 - (1 << _Fraction))
    __CUPORT_LIMIT(max, 0x7fff - (1 << _Fraction))
    __CUPORT_LIMIT(lowest, 0xffff - (1 << _Fraction))
    __CUPORT_LIMIT(min, 1 << _Fraction)
    __CUPORT_LIMIT(denorm_min, 1)
    __CUPORT_LIMIT(epsilon, (max_exponent - 1 - _Fraction) << _Fraction)
    __CUPORT_LIMIT(quiet_NaN, 0x8000 - (1 << (_Fraction - 1)))
#undef __CUPORT_LIMIT
};

template <class _Tp>
using Limits = Choose<IsSame<_Tp, __half>::value, NarrowLimits<_Tp, 10, 3, 4>,
                      Choose<IsSame<_Tp, __nv_bfloat16>::value, NarrowLimits<_Tp, 7, 2, 38>,
                             std::numeric_limits<_Tp>>>;

template <class _Op> struct Negated {
    mutable _Op op;
    template <class... _Args> __CUPORT_HD bool operator()(_Args &&...args) const {
        return !op(static_cast<_Args &&>(args)...);
    }
};

template <class _Result, class _Op> struct Proclaimed {
    mutable _Op op;
    template <class... _Args> __CUPORT_HD _Result operator()(_Args &&...args) const {
        return op(static_cast<_Args &&>(args)...);
    }
};

} // namespace __algo

#define __CUPORT_PICKING(name, expression)                                                         \
    template <class _Tp = void> struct name {                                                      \
        typedef _Tp first_argument_type, second_argument_type, result_type;                        \
        __CUPORT_HD constexpr _Tp operator()(const _Tp &a, const _Tp &b) const {                   \
            return expression;                                                                     \
        }                                                                                          \
    };                                                                                             \
    template <> struct name<void> {                                                                \
        template <class _Tp, class _Up>                                                            \
        __CUPORT_HD constexpr typename ::std::common_type<_Tp, _Up>::type                          \
        operator()(const _Tp &a, const _Up &b) const {                                             \
            return expression;                                                                     \
        }                                                                                          \
    };

namespace cuda {

__CUPORT_PICKING(maximum, a < b ? b : a)
__CUPORT_PICKING(minimum, a < b ? a : b)

template <class _Result, class _Op>
__CUPORT_HD __algo::Proclaimed<_Result, _Op> proclaim_return_type(_Op op) {
    return {op};
}

template <class _Tp, class _Up> __CUPORT_HD constexpr auto ceil_div(_Tp a, _Up b) -> decltype(a / b) {
    return a / b + (a % b != 0);
}

namespace std {

using namespace ::std;
using thrust::get;
using thrust::make_pair;
using thrust::make_tuple;
using thrust::pair;
using thrust::swap;
using thrust::tie;
using thrust::tuple;
using ::std::get;

#include "functors.h"

template <class _Tp> struct numeric_limits : __algo::Limits<typename ::std::remove_cv<_Tp>::type> {};

struct identity {
    template <class _Tp> __CUPORT_HD constexpr _Tp &&operator()(_Tp &&value) const {
        return static_cast<_Tp &&>(value);
    }
};

template <class _Op> __CUPORT_HD __algo::Negated<_Op> not_fn(_Op op) { return {op}; }

} // namespace std
} // namespace cuda

template <class _Tp> struct __algo::IsSum<cuda::std::plus<_Tp>> : std::true_type {};
