// The `pair` and `tuple` of Thrust and `cuda::std`. Unlike the standard ones, kernels can assign them.
#pragma once
#pragma GCC system_header
#include "base.h"

namespace thrust {
template <class... _Ts> struct tuple;
template <class _Tp, class _Up> struct pair;
} // namespace thrust

namespace __algo {

template <size_t... _Is> struct Places {};
template <size_t _Count, size_t... _Is> struct CountUp : CountUp<_Count - 1, _Count - 1, _Is...> {};
template <size_t... _Is> struct CountUp<0, _Is...> {
    typedef Places<_Is...> type;
};
template <class... _Ts> using PlacesOf = typename CountUp<sizeof...(_Ts)>::type;

template <size_t _At, class _Tp> struct Field {
    _Tp value;
    __CUPORT_HD constexpr Field() : value() {}
    template <class _Up> __CUPORT_HD constexpr Field(int, _Up &&from) : value(static_cast<_Up &&>(from)) {}
};
// Assigning to a tuple of references writes through them.
template <size_t _At, class _Tp> struct Field<_At, _Tp &> {
    _Tp &value;
    template <class _Up> __CUPORT_HD constexpr Field(int, _Up &&from) : value(from) {}
    Field(const Field &) = default;
    __CUPORT_HD Field &operator=(const Field &other) { return value = other.value, *this; }
};

template <size_t _At, class _Tp> __CUPORT_HD constexpr _Tp &field(Field<_At, _Tp> &own) { return own.value; }
template <size_t _At, class _Tp> __CUPORT_HD constexpr const _Tp &field(const Field<_At, _Tp> &own) {
    return own.value;
}
template <size_t _At, class _Tp> std::enable_if<true, _Tp> type_at(const Field<_At, _Tp> *);

template <class _Places, class... _Ts> struct Fields;
template <size_t... _Is, class... _Ts> struct Fields<Places<_Is...>, _Ts...> : Field<_Is, _Ts>... {
    Fields() = default;
    template <class... _Us>
    __CUPORT_HD constexpr Fields(int, _Us &&...from) : Field<_Is, _Ts>(0, static_cast<_Us &&>(from))... {}
    template <class _Other>
    __CUPORT_HD constexpr Fields(Nothing, _Other &other) : Field<_Is, _Ts>(0, field<_Is>(other))... {}

    template <class _Other> __CUPORT_HD void __assign(const _Other &other) {
        (void(field<_Is>(*this) = field<_Is>(other)), ...);
    }
    template <class _Other> __CUPORT_HD constexpr bool __equals(const _Other &other) const {
        return (bool(field<_Is>(*this) == field<_Is>(other)) && ...);
    }
    template <class _Other> __CUPORT_HD bool __precedes(const _Other &other) const {
        bool is_less = false;
        (void)(((is_less = field<_Is>(*this) < field<_Is>(other)) || field<_Is>(other) < field<_Is>(*this)) || ...);
        return is_less;
    }
};

template <class _To, class _From, class = void> struct Builds : std::false_type {};
template <class... _Ts, class... _Us>
struct Builds<void(_Ts...), void(_Us...), typename std::enable_if<sizeof...(_Ts) == sizeof...(_Us)>::type>
    : std::integral_constant<bool, (std::is_convertible<_Us, _Ts>::value && ...)> {};

} // namespace __algo

template <class... _Ts>
struct std::tuple_size<thrust::tuple<_Ts...>> : std::integral_constant<size_t, sizeof...(_Ts)> {};
template <size_t _At, class... _Ts> struct std::tuple_element<_At, thrust::tuple<_Ts...>> {
    typedef typename decltype(__algo::type_at<_At>((thrust::tuple<_Ts...> *)nullptr))::type type;
};
template <class _Tp, class _Up>
struct std::tuple_size<thrust::pair<_Tp, _Up>> : std::integral_constant<size_t, 2> {};
template <size_t _At, class _Tp, class _Up>
struct std::tuple_element<_At, thrust::pair<_Tp, _Up>> : std::conditional<_At == 0, _Tp, _Up> {};

// The other four comparisons, from `==` and `<`. The arguments after the types are template parameters.
#define __CUPORT_COMPARISONS(Left, Right, ...)                                                       \
    template <__VA_ARGS__> __CUPORT_HD bool operator!=(const Left &a, const Right &b) { return !(a == b); } \
    template <__VA_ARGS__> __CUPORT_HD bool operator>(const Left &a, const Right &b) { return b < a; }      \
    template <__VA_ARGS__> __CUPORT_HD bool operator<=(const Left &a, const Right &b) { return !(b < a); }  \
    template <__VA_ARGS__> __CUPORT_HD bool operator>=(const Left &a, const Right &b) { return !(a < b); }
#define __CUPORT_COMMA ,

namespace thrust {

using std::tuple_element;
using std::tuple_size;

template <class _Tp, class _Up> struct pair {
    typedef _Tp first_type;
    typedef _Up second_type;
    _Tp first;
    _Up second;

    __CUPORT_HD constexpr pair() : first(), second() {}
    __CUPORT_HD constexpr pair(const _Tp &a, const _Up &b) : first(a), second(b) {}
    template <class _Vp, class _Wp>
    __CUPORT_HD constexpr pair(const pair<_Vp, _Wp> &other) : first(other.first), second(other.second) {}
    template <class _Vp, class _Wp>
    __CUPORT_HD constexpr pair(const std::pair<_Vp, _Wp> &other) : first(other.first), second(other.second) {}
};

template <class... _Ts> struct tuple : __algo::Fields<__algo::PlacesOf<_Ts...>, _Ts...> {
    typedef __algo::Fields<__algo::PlacesOf<_Ts...>, _Ts...> __Base;

    tuple() = default;
    template <class = void> __CUPORT_HD constexpr tuple(const _Ts &...values) : __Base(0, values...) {}
    template <class... _Us, __CUPORT_IF(sizeof...(_Us) > 1 && __algo::Builds<void(_Ts &&...), void(_Us &&...)>::value)>
    __CUPORT_HD constexpr tuple(_Us &&...values) : __Base(0, static_cast<_Us &&>(values)...) {}
    template <class... _Us, __CUPORT_IF(__algo::Builds<void(_Ts...), void(const _Us &...)>::value)>
    __CUPORT_HD constexpr tuple(const tuple<_Us...> &other) : __Base(__algo::Nothing(), other) {}
    template <class _Tp, class _Up, __CUPORT_IF(__algo::Builds<void(_Ts...), void(_Tp, _Up)>::value)>
    __CUPORT_HD constexpr tuple(const pair<_Tp, _Up> &other) : __Base(0, other.first, other.second) {}

    template <class... _Us> __CUPORT_HD tuple &operator=(const tuple<_Us...> &other) {
        return this->__assign(other), *this;
    }
    template <class _Tp, class _Up> __CUPORT_HD tuple &operator=(const pair<_Tp, _Up> &other) {
        return *this = tuple<const _Tp &, const _Up &>(other.first, other.second);
    }

    template <size_t _At> __CUPORT_HD typename tuple_element<_At, tuple>::type &get() {
        return __algo::field<_At>(*this);
    }
    template <size_t _At> __CUPORT_HD constexpr const typename tuple_element<_At, tuple>::type &get() const {
        return __algo::field<_At>(*this);
    }
};

#ifdef __cpp_deduction_guides
template <class... _Ts> __host__ __device__ tuple(_Ts...) -> tuple<_Ts...>;
template <class _Tp, class _Up> __host__ __device__ pair(_Tp, _Up) -> pair<_Tp, _Up>;
#endif

#define __CUPORT_GET(qualifier, reference)                                                          \
    template <size_t _At, class... _Ts>                                                             \
    __CUPORT_HD constexpr qualifier typename tuple_element<_At, tuple<_Ts...>>::type reference      \
    get(qualifier tuple<_Ts...> reference own) {                                                    \
        return (qualifier typename tuple_element<_At, tuple<_Ts...>>::type reference)               \
            __algo::field<_At>(own);                                                                \
    }                                                                                               \
    template <size_t _At, class _Tp, class _Up, __CUPORT_IF(_At == 0)>                              \
    __CUPORT_HD constexpr qualifier _Tp reference get(qualifier pair<_Tp, _Up> reference own) {     \
        return (qualifier _Tp reference)own.first;                                                  \
    }                                                                                               \
    template <size_t _At, class _Tp, class _Up, __CUPORT_IF(_At == 1)>                              \
    __CUPORT_HD constexpr qualifier _Up reference get(qualifier pair<_Tp, _Up> reference own) {     \
        return (qualifier _Up reference)own.second;                                                 \
    }
__CUPORT_GET(, &)
__CUPORT_GET(const, &)
__CUPORT_GET(, &&)
#undef __CUPORT_GET

template <class _Tp, class _Up> __CUPORT_HD constexpr pair<_Tp, _Up> make_pair(_Tp a, _Up b) { return {a, b}; }
template <class... _Ts> __CUPORT_HD constexpr tuple<_Ts...> make_tuple(_Ts... values) {
    return tuple<_Ts...>(values...);
}
template <class... _Ts> __CUPORT_HD constexpr tuple<_Ts &...> tie(_Ts &...places) {
    return tuple<_Ts &...>(places...);
}

// With two types, it yields to `std::swap` where a call finds both.
template <class _Tp, class _Up> __CUPORT_HD void swap(_Tp &a, _Up &b) {
    _Tp old = static_cast<_Tp &&>(a);
    a = static_cast<_Up &&>(b);
    b = static_cast<_Tp &&>(old);
}

template <class... _Ts, class... _Us>
__CUPORT_HD constexpr bool operator==(const tuple<_Ts...> &a, const tuple<_Us...> &b) {
    return a.__equals(b);
}
template <class... _Ts, class... _Us> __CUPORT_HD bool operator<(const tuple<_Ts...> &a, const tuple<_Us...> &b) {
    return a.__precedes(b);
}
__CUPORT_COMPARISONS(tuple<_Ts...>, tuple<_Us...>, class... _Ts, class... _Us)

template <class _Tp, class _Up>
__CUPORT_HD constexpr bool operator==(const pair<_Tp, _Up> &a, const pair<_Tp, _Up> &b) {
    return a.first == b.first && a.second == b.second;
}
template <class _Tp, class _Up>
__CUPORT_HD constexpr bool operator<(const pair<_Tp, _Up> &a, const pair<_Tp, _Up> &b) {
    return a.first < b.first || (!(b.first < a.first) && a.second < b.second);
}
__CUPORT_COMPARISONS(pair<_Tp __CUPORT_COMMA _Up>, pair<_Tp __CUPORT_COMMA _Up>, class _Tp, class _Up)

} // namespace thrust
