// The algorithms that treat each element by itself.
#pragma once
#pragma GCC system_header
#include "copy.h"

// Runs a statement for each `i` below a count.
#define __CUPORT_FOR(count, ...) on.each(__algo::Index(count), [=](__algo::Index i) mutable { __VA_ARGS__; })

namespace __algo {

// A functor may take an element by a reference that is not constant, even one that is computed.
template <class _Op, class... _Args> __CUPORT_HD ResultOf<_Op, _Args &...> call(_Op &op, _Args &&...args) {
    return op(args...);
}

template <class _Tp> struct Is {
    _Tp value;
    template <class _Up> __CUPORT_HD bool operator()(const _Up &other) const { return other == value; }
};

} // namespace __algo

namespace thrust {

__CUPORT_WITH(class _It, class _Op) _It for_each_n(__CUPORT_ON, _It first, __algo::Index count, _Op op) {
    __CUPORT_FOR(count, __algo::call(op, __algo::at(first, i)));
    return __algo::after(first, count);
}
__CUPORT_WITH(class _It, class _Op) _It for_each(__CUPORT_ON, _It first, _It last, _Op op) {
    return thrust::for_each_n(on, first, __algo::length(first, last), op);
}

__CUPORT_WITH(class _It, class _Tp) _It fill_n(__CUPORT_ON, _It first, __algo::Index count, _Tp value) {
    __CUPORT_FOR(count, __algo::at(first, i) = value);
    return __algo::after(first, count);
}
__CUPORT_WITH(class _It, class _Tp) void fill(__CUPORT_ON, _It first, _It last, _Tp value) {
    thrust::fill_n(on, first, __algo::length(first, last), value);
}
__CUPORT_WITH(class _It, class _Tp) _It uninitialized_fill_n(__CUPORT_ON, _It first, __algo::Index count, _Tp value) {
    __CUPORT_FOR(count, ::new ((void *)&__algo::at(first, i)) __algo::ValueOf<_It>(value));
    return first + count;
}
__CUPORT_WITH(class _It, class _Tp) void uninitialized_fill(__CUPORT_ON, _It first, _It last, _Tp value) {
    thrust::uninitialized_fill_n(on, first, last - first, value);
}

__CUPORT_WITH(class _It, class _Op) _It generate_n(__CUPORT_ON, _It first, __algo::Index count, _Op op) {
    __CUPORT_FOR(count, __algo::at(first, i) = op());
    return __algo::after(first, count);
}
__CUPORT_WITH(class _It, class _Op) void generate(__CUPORT_ON, _It first, _It last, _Op op) {
    thrust::generate_n(on, first, __algo::length(first, last), op);
}
__CUPORT_WITH(class _It, class _Op) void tabulate(__CUPORT_ON, _It first, _It last, _Op op) {
    __CUPORT_FOR(__algo::length(first, last), __algo::at(first, i) = op(ptrdiff_t(i)));
}
__CUPORT_WITH(class _It, class _Tp = __algo::ValueOf<_It>)
void sequence(__CUPORT_ON, _It first, _It last, _Tp start = _Tp(0), __algo::Same<_Tp> step = _Tp(1)) {
    typedef __algo::Choose<std::is_arithmetic<_Tp>::value, _Tp, size_t> _Times;
    __CUPORT_FOR(__algo::length(first, last), __algo::at(first, i) = _Tp(start + step * _Times(i)));
}

__CUPORT_WITH(class _In, class _Out, class _Op) _Out transform(__CUPORT_ON, _In first, _In last, _Out out, _Op op) {
    __algo::Index count = __algo::length(first, last);
    __CUPORT_FOR(count, __algo::at(out, i) = __algo::call(op, __algo::at(first, i)));
    return __algo::after(out, count);
}
__CUPORT_WITH(class _In, class _Second, class _Out, class _Op)
_Out transform(__CUPORT_ON, _In first, _In last, _Second second, _Out out, _Op op) {
    __algo::Index count = __algo::length(first, last);
    __CUPORT_FOR(count, __algo::at(out, i) = __algo::call(op, __algo::at(first, i), __algo::at(second, i)));
    return __algo::after(out, count);
}
__CUPORT_WITH(class _In, class _Stencil, class _Out, class _Op, class _Test)
_Out transform_if(__CUPORT_ON, _In first, _In last, _Stencil stencil, _Out out, _Op op, _Test test) {
    __CUPORT_FOR(last - first, if (__algo::call(test, __algo::at(stencil, i)))
                                   __algo::at(out, i) = __algo::call(op, __algo::at(first, i)));
    return out + (last - first);
}
__CUPORT_WITH(class _In, class _Out, class _Op, class _Test)
_Out transform_if(__CUPORT_ON, _In first, _In last, _Out out, _Op op, _Test test) {
    return thrust::transform_if(on, first, last, first, out, op, test);
}
__CUPORT_WITH(class _In, class _Second, class _Stencil, class _Out, class _Op, class _Test)
_Out transform_if(__CUPORT_ON, _In first, _In last, _Second second, _Stencil stencil, _Out out, _Op op, _Test test) {
    auto both = thrust::make_zip_iterator(first, second);
    return thrust::transform_if(on, both, both + (last - first), stencil, out, zip_function<_Op>(op), test);
}

__CUPORT_WITH(class _It, class _Stencil, class _Test, class _Tp)
void replace_if(__CUPORT_ON, _It first, _It last, _Stencil stencil, _Test test, _Tp value) {
    __CUPORT_FOR(last - first, if (__algo::call(test, __algo::at(stencil, i))) __algo::at(first, i) = value);
}
__CUPORT_WITH(class _It, class _Test, class _Tp) void replace_if(__CUPORT_ON, _It first, _It last, _Test test, _Tp value) {
    thrust::replace_if(on, first, last, first, test, value);
}
__CUPORT_WITH(class _It, class _Tp) void replace(__CUPORT_ON, _It first, _It last, _Tp old, _Tp value) {
    thrust::replace_if(on, first, last, __algo::Is<_Tp>{old}, value);
}
__CUPORT_WITH(class _In, class _Stencil, class _Out, class _Test, class _Tp)
_Out replace_copy_if(__CUPORT_ON, _In first, _In last, _Stencil stencil, _Out out, _Test test, _Tp value) {
    __CUPORT_FOR(last - first, if (__algo::call(test, __algo::at(stencil, i))) __algo::at(out, i) = value;
                 else __algo::at(out, i) = __algo::at(first, i));
    return __algo::after(out, last - first);
}
__CUPORT_WITH(class _In, class _Out, class _Test, class _Tp)
_Out replace_copy_if(__CUPORT_ON, _In first, _In last, _Out out, _Test test, _Tp value) {
    return thrust::replace_copy_if(on, first, last, first, out, test, value);
}
__CUPORT_WITH(class _In, class _Out, class _Tp) _Out replace_copy(__CUPORT_ON, _In first, _In last, _Out out, _Tp old, _Tp value) {
    return thrust::replace_copy_if(on, first, last, out, __algo::Is<_Tp>{old}, value);
}

__CUPORT_WITH(class _Map, class _In, class _Out) _Out gather(__CUPORT_ON, _Map first, _Map last, _In in, _Out out) {
    __CUPORT_FOR(last - first, __algo::at(out, i) = __algo::at(in, __algo::at(first, i)));
    return __algo::after(out, last - first);
}
__CUPORT_WITH(class _Map, class _Stencil, class _In, class _Out, class _Test = identity<>)
_Out gather_if(__CUPORT_ON, _Map first, _Map last, _Stencil stencil, _In in, _Out out, _Test test = _Test()) {
    __CUPORT_FOR(last - first, if (__algo::call(test, __algo::at(stencil, i)))
                                   __algo::at(out, i) = __algo::at(in, __algo::at(first, i)));
    return out + (last - first);
}
__CUPORT_WITH(class _In, class _Map, class _Out) void scatter(__CUPORT_ON, _In first, _In last, _Map map, _Out out) {
    __CUPORT_FOR(last - first, __algo::at(out, __algo::at(map, i)) = __algo::at(first, i));
}
__CUPORT_WITH(class _In, class _Map, class _Stencil, class _Out, class _Test = identity<>)
void scatter_if(__CUPORT_ON, _In first, _In last, _Map map, _Stencil stencil, _Out out, _Test test = _Test()) {
    __CUPORT_FOR(last - first, if (__algo::call(test, __algo::at(stencil, i)))
                                   __algo::at(out, __algo::at(map, i)) = __algo::at(first, i));
}

__CUPORT_WITH(class _It, class _Other) _Other swap_ranges(__CUPORT_ON, _It first, _It last, _Other other) {
    __CUPORT_FOR(last - first, __algo::ValueOf<_It> old = __algo::at(first, i);
                 __algo::at(first, i) = __algo::at(other, i), __algo::at(other, i) = old);
    return other + (last - first);
}
__CUPORT_WITH(class _It) void reverse(__CUPORT_ON, _It first, _It last) {
    thrust::swap_ranges(on, first, first + (last - first) / 2, reverse_iterator<_It>(last));
}
__CUPORT_WITH(class _In, class _Out) _Out reverse_copy(__CUPORT_ON, _In first, _In last, _Out out) {
    return thrust::copy_n(on, reverse_iterator<_In>(last), last - first, out);
}

__CUPORT_ALGORITHM(for_each) __CUPORT_ALGORITHM(for_each_n) __CUPORT_ALGORITHM(fill) __CUPORT_ALGORITHM(fill_n)
__CUPORT_ALGORITHM(uninitialized_fill) __CUPORT_ALGORITHM(uninitialized_fill_n)
__CUPORT_ALGORITHM(generate) __CUPORT_ALGORITHM(generate_n) __CUPORT_ALGORITHM(tabulate) __CUPORT_ALGORITHM(sequence)
__CUPORT_ALGORITHM(transform) __CUPORT_ALGORITHM(transform_if)
__CUPORT_ALGORITHM(replace) __CUPORT_ALGORITHM(replace_if) __CUPORT_ALGORITHM(replace_copy) __CUPORT_ALGORITHM(replace_copy_if)
__CUPORT_ALGORITHM(gather) __CUPORT_ALGORITHM(gather_if) __CUPORT_ALGORITHM(scatter) __CUPORT_ALGORITHM(scatter_if)
__CUPORT_ALGORITHM(swap_ranges) __CUPORT_ALGORITHM(reverse) __CUPORT_ALGORITHM(reverse_copy)

} // namespace thrust
