// Reductions, searches from end to end, and scans.
#pragma once
#pragma GCC system_header
#include "transforms.h"

namespace __algo {

// The first element that no other beats, by `less` or by its reverse.
template <bool _IsGreatest, Place _Where, class _It, class _Less>
__CUPORT_HD _It extreme(Policy<_Where> on, _It first, _It last, _Less less) {
    typedef ValueOf<_It> _Tp;
    struct Best {
        Slots<_Tp, 1> value;
        Index place;
    };
    auto load = [=](Index i) -> Best {
        Best own;
        ::new ((void *)&own.value[0]) _Tp(__algo::at(first, i));
        own.place = i;
        return own;
    };
    auto better = [=](Best a, Best b) mutable -> Best {
        if (a.place < 0) return b;
        if (less(a.value[0], b.value[0])) return _IsGreatest ? b : a;
        if (less(b.value[0], a.value[0])) return _IsGreatest ? a : b;
        return a.place < b.place ? a : b;
    };
    return first == last ? last : __algo::after(first, on.reduce(__algo::length(first, last), load, Best{{}, -1}, better).place);
}

} // namespace __algo

namespace thrust {

__CUPORT_WITH(class _It, class _Tp = __algo::ValueOf<_It>, class _Op = plus<_Tp>)
_Tp reduce(__CUPORT_ON, _It first, _It last, _Tp start = _Tp(), _Op op = _Op()) {
    return on.reduce(__algo::length(first, last), __algo::Reader<_Tp, _It>{first}, start, op);
}
__CUPORT_WITH(class _It, class _Map, class _Tp, class _Op)
_Tp transform_reduce(__CUPORT_ON, _It first, _It last, _Map map, _Tp start, _Op op) {
    auto load = [=](__algo::Index i) mutable -> _Tp { return __algo::call(map, __algo::at(first, i)); };
    return on.reduce(__algo::length(first, last), load, start, op);
}
__CUPORT_WITH(class _It, class _Second, class _Tp, class _Add = plus<_Tp>, class _Times = multiplies<_Tp>)
_Tp inner_product(__CUPORT_ON, _It first, _It last, _Second second, _Tp start, _Add add = _Add(), _Times times = _Times()) {
    auto load = [=](__algo::Index i) mutable -> _Tp {
        return __algo::call(times, __algo::at(first, i), __algo::at(second, i));
    };
    return on.reduce(__algo::length(first, last), load, start, add);
}

__CUPORT_WITH(class _It, class _Test) ptrdiff_t count_if(__CUPORT_ON, _It first, _It last, _Test test) {
    return on.reduce(__algo::length(first, last), __algo::Passes<_It, _Test>{first, test}, ptrdiff_t(0), plus<ptrdiff_t>());
}
__CUPORT_WITH(class _It, class _Tp) ptrdiff_t count(__CUPORT_ON, _It first, _It last, _Tp value) {
    return thrust::count_if(on, first, last, __algo::Is<_Tp>{value});
}

__CUPORT_WITH(class _It, class _Less = less<__algo::ValueOf<_It>>)
_It min_element(__CUPORT_ON, _It first, _It last, _Less less = _Less()) {
    return __algo::extreme<false>(on, first, last, less);
}
__CUPORT_WITH(class _It, class _Less = less<__algo::ValueOf<_It>>)
_It max_element(__CUPORT_ON, _It first, _It last, _Less less = _Less()) {
    return __algo::extreme<true>(on, first, last, less);
}
__CUPORT_WITH(class _It, class _Less = less<__algo::ValueOf<_It>>)
pair<_It, _It> minmax_element(__CUPORT_ON, _It first, _It last, _Less less = _Less()) {
    return {thrust::min_element(on, first, last, less), thrust::max_element(on, first, last, less)};
}

__CUPORT_WITH(class _It, class _Test) _It find_if(__CUPORT_ON, _It first, _It last, _Test test) {
    return __algo::after(first, on.find(__algo::length(first, last), __algo::Passes<_It, _Test>{first, test}));
}
__CUPORT_WITH(class _It, class _Test) _It find_if_not(__CUPORT_ON, _It first, _It last, _Test test) {
    return thrust::find_if(on, first, last, __algo::Negated<_Test>{test});
}
__CUPORT_WITH(class _It, class _Tp) _It find(__CUPORT_ON, _It first, _It last, _Tp value) {
    return thrust::find_if(on, first, last, __algo::Is<_Tp>{value});
}
__CUPORT_WITH(class _It, class _Test) bool any_of(__CUPORT_ON, _It first, _It last, _Test test) {
    return thrust::find_if(on, first, last, test) != last;
}
__CUPORT_WITH(class _It, class _Test) bool none_of(__CUPORT_ON, _It first, _It last, _Test test) {
    return thrust::find_if(on, first, last, test) == last;
}
__CUPORT_WITH(class _It, class _Test) bool all_of(__CUPORT_ON, _It first, _It last, _Test test) {
    return thrust::find_if_not(on, first, last, test) == last;
}
__CUPORT_WITH(class _It, class _Test) _It partition_point(__CUPORT_ON, _It first, _It last, _Test test) {
    return thrust::find_if_not(on, first, last, test);
}
__CUPORT_WITH(class _It, class _Test) bool is_partitioned(__CUPORT_ON, _It first, _It last, _Test test) {
    return thrust::none_of(on, thrust::find_if_not(on, first, last, test), last, test);
}

__CUPORT_WITH(class _It, class _Second, class _Equal = equal_to<>)
pair<_It, _Second> mismatch(__CUPORT_ON, _It first, _It last, _Second second, _Equal equal = _Equal()) {
    __algo::Index place = on.find(__algo::length(first, last), [=](__algo::Index i) mutable -> bool {
        return !__algo::call(equal, __algo::at(first, i), __algo::at(second, i));
    });
    return {__algo::after(first, place), __algo::after(second, place)};
}
__CUPORT_WITH(class _It, class _Second, class _Equal = equal_to<>)
bool equal(__CUPORT_ON, _It first, _It last, _Second second, _Equal equal = _Equal()) {
    return thrust::mismatch(on, first, last, second, equal).first == last;
}
__CUPORT_WITH(class _It, class _Less = less<__algo::ValueOf<_It>>)
_It is_sorted_until(__CUPORT_ON, _It first, _It last, _Less less = _Less()) {
    return first == last ? last : thrust::mismatch(on, first + 1, last, first, __algo::Negated<_Less>{less}).first;
}
__CUPORT_WITH(class _It, class _Less = less<__algo::ValueOf<_It>>)
bool is_sorted(__CUPORT_ON, _It first, _It last, _Less less = _Less()) {
    return thrust::is_sorted_until(on, first, last, less) == last;
}

// A scan adds in the type of its start, or else in that of its input.
__CUPORT_WITH(class _In, class _Out, class _Op = plus<>)
_Out inclusive_scan(__CUPORT_ON, _In first, _In last, _Out out, _Op op = _Op()) {
    on.template scan<true, __algo::ValueOf<_In>>(__algo::length(first, last), first, op, __algo::Nothing(), out);
    return __algo::after(out, __algo::length(first, last));
}
__CUPORT_WITH(class _In, class _Out, class _Tp, class _Op)
_Out inclusive_scan(__CUPORT_ON, _In first, _In last, _Out out, _Tp start, _Op op) {
    on.template scan<true, __algo::SumOf<_Op, _Tp, _In>>(__algo::length(first, last), first, op, start, out);
    return __algo::after(out, __algo::length(first, last));
}
__CUPORT_WITH(class _In, class _Out, class _Tp = __algo::ValueOf<_In>, class _Op = plus<>)
_Out exclusive_scan(__CUPORT_ON, _In first, _In last, _Out out, _Tp start = _Tp(), _Op op = _Op()) {
    on.template scan<false, __algo::SumOf<_Op, _Tp, _In>>(__algo::length(first, last), first, op, start, out);
    return __algo::after(out, __algo::length(first, last));
}
__CUPORT_WITH(class _In, class _Out, class _Map, class... _Rest)
_Out transform_inclusive_scan(__CUPORT_ON, _In first, _In last, _Out out, _Map map, _Rest... start_and_op) {
    transform_iterator<_Map, _In> mapped(first, map);
    return thrust::inclusive_scan(on, mapped, mapped + (last - first), out, start_and_op...);
}
__CUPORT_WITH(class _In, class _Out, class _Map, class _Tp, class _Op)
_Out transform_exclusive_scan(__CUPORT_ON, _In first, _In last, _Out out, _Map map, _Tp start, _Op op) {
    transform_iterator<_Map, _In> mapped(first, map);
    return thrust::exclusive_scan(on, mapped, mapped + (last - first), out, start, op);
}

__CUPORT_WITH(class _Keys, class _In, class _Out, class _Equal = equal_to<>, class _Op = plus<>)
_Out inclusive_scan_by_key(__CUPORT_ON, _Keys first, _Keys last, _In in, _Out out, _Equal equal = _Equal(), _Op op = _Op()) {
    on.template scan_by_key<__algo::ValueOf<_In>>(last - first, first, equal, in, op, __algo::Nothing(), out);
    return __algo::after(out, last - first);
}
__CUPORT_WITH(class _Keys, class _In, class _Out, class _Tp = __algo::ValueOf<_In>, class _Equal = equal_to<>, class _Op = plus<>)
_Out exclusive_scan_by_key(__CUPORT_ON, _Keys first, _Keys last, _In in, _Out out, _Tp start = _Tp(),
                           _Equal equal = _Equal(), _Op op = _Op()) {
    on.template scan_by_key<_Tp>(last - first, first, equal, in, op, start, out);
    return __algo::after(out, last - first);
}
__CUPORT_WITH(class _Keys, class _In, class _KeysOut, class _Out, class _Equal = equal_to<>, class _Op = plus<>)
pair<_KeysOut, _Out> reduce_by_key(__CUPORT_ON, _Keys first, _Keys last, _In in, _KeysOut keys_out, _Out out,
                                   _Equal equal = _Equal(), _Op op = _Op()) {
    __algo::Index runs = on.reduce_by_key(last - first, first, equal, in, op, keys_out, out);
    return {__algo::after(keys_out, runs), __algo::after(out, runs)};
}

__CUPORT_ALGORITHM(reduce) __CUPORT_ALGORITHM(transform_reduce) __CUPORT_ALGORITHM(inner_product)
__CUPORT_ALGORITHM(count) __CUPORT_ALGORITHM(count_if)
__CUPORT_ALGORITHM(min_element) __CUPORT_ALGORITHM(max_element) __CUPORT_ALGORITHM(minmax_element)
__CUPORT_ALGORITHM(find) __CUPORT_ALGORITHM(find_if) __CUPORT_ALGORITHM(find_if_not)
__CUPORT_ALGORITHM(any_of) __CUPORT_ALGORITHM(none_of) __CUPORT_ALGORITHM(all_of)
__CUPORT_ALGORITHM(partition_point) __CUPORT_ALGORITHM(is_partitioned)
__CUPORT_ALGORITHM(mismatch) __CUPORT_ALGORITHM(equal) __CUPORT_ALGORITHM(is_sorted_until) __CUPORT_ALGORITHM(is_sorted)
__CUPORT_ALGORITHM(inclusive_scan) __CUPORT_ALGORITHM(exclusive_scan)
__CUPORT_ALGORITHM(transform_inclusive_scan) __CUPORT_ALGORITHM(transform_exclusive_scan)
__CUPORT_ALGORITHM(inclusive_scan_by_key) __CUPORT_ALGORITHM(exclusive_scan_by_key) __CUPORT_ALGORITHM(reduce_by_key)

} // namespace thrust
