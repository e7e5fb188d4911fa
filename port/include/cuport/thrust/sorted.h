// Sorts, which are all stable, and the algorithms on sorted elements.
#pragma once
#pragma GCC system_header
#include "selections.h"

namespace __algo {

// How many elements are less than `value`, or with `_IsUpper` not greater.
template <bool _IsUpper, class _It, class _Tp, class _Less>
__host__ __device__ Index bound(_It first, Index count, _Tp &&value, _Less &less) {
    return bisect(0, count, [&](Index i) -> bool {
        ValueOf<_It> element = __algo::at(first, i);
        if constexpr (_IsUpper) return !less(value, element);
        else return less(element, value);
    });
}

// Whether an element of the first range is paired with one of the second. Equal ones pair in turn.
template <bool _IsWanted, class _It, class _Other, class _Less> struct IsPaired {
    _It own;
    _Other other;
    Index others;
    _Less less;

    __CUPORT_HD bool operator()(Index i) {
        ValueOf<_It> value = __algo::at(own, i);
        Index turn = i - bound<false>(own, i, value, less);
        return (bound<false>(other, others, value, less) + turn < bound<true>(other, others, value, less)) == _IsWanted;
    }
};

} // namespace __algo

namespace thrust {

#define __CUPORT_SORTS(name)                                                                           \
    __CUPORT_WITH(class _It, class _Less = less<__algo::ValueOf<_It>>)                                 \
    void name(__CUPORT_ON, _It first, _It last, _Less less = _Less()) {                                \
        on.sort(last - first, first, (__algo::Nothing *)nullptr, less);                                \
    }                                                                                                  \
    __CUPORT_WITH(class _Keys, class _Values, class _Less = less<__algo::ValueOf<_Keys>>)              \
    void name##_by_key(__CUPORT_ON, _Keys first, _Keys last, _Values values, _Less less = _Less()) {   \
        on.sort(last - first, first, values, less);                                                    \
    }                                                                                                  \
    __CUPORT_ALGORITHM(name) __CUPORT_ALGORITHM(name##_by_key)
__CUPORT_SORTS(sort)
__CUPORT_SORTS(stable_sort)
#undef __CUPORT_SORTS

// A search for many values, and one for a single value. `found` is the answer for `value`.
#define __CUPORT_SEARCH(name, Result, found, answer)                                                   \
    __CUPORT_WITH(class _It, class _Values, class _Out, class _Less = less<>)                          \
    _Out name(__CUPORT_ON, _It first, _It last, _Values values, _Values values_end, _Out out,          \
              _Less less = _Less()) {                                                                  \
        __algo::Index count = last - first;                                                            \
        __CUPORT_FOR(values_end - values, __algo::ValueOf<_Values> value = __algo::at(values, i);      \
                     __algo::at(out, i) = found);                                                      \
        return __algo::after(out, values_end - values);                                                \
    }                                                                                                  \
    __CUPORT_WITH(class _It, class _Tp, class _Less = less<>)                                          \
    Result name(__CUPORT_ON, _It first, _It last, _Tp value, _Less less = _Less()) {                   \
        __algo::Index count = last - first;                                                            \
        auto load = [=](__algo::Index) mutable -> __algo::Index { return found; };                     \
        return answer on.reduce(1, load, __algo::Index(0), plus<>());                                  \
    }                                                                                                  \
    __CUPORT_ALGORITHM(name)
#define __CUPORT_BOUND(is_upper) __algo::bound<is_upper>(first, count, value, less)
__CUPORT_SEARCH(lower_bound, _It, __CUPORT_BOUND(false), first +)
__CUPORT_SEARCH(upper_bound, _It, __CUPORT_BOUND(true), first +)
__CUPORT_SEARCH(binary_search, bool, __CUPORT_BOUND(false) < __CUPORT_BOUND(true), 0 !=)
#undef __CUPORT_BOUND
#undef __CUPORT_SEARCH

__CUPORT_WITH(class _It, class _Tp, class _Less = less<>)
pair<_It, _It> equal_range(__CUPORT_ON, _It first, _It last, _Tp value, _Less less = _Less()) {
    return {thrust::lower_bound(on, first, last, value, less), thrust::upper_bound(on, first, last, value, less)};
}

// Each element finds its place by a search of the other range.
__CUPORT_WITH(class _Keys, class _OtherKeys, class _In, class _Other, class _KeysOut, class _Out, class _Less = less<>)
pair<_KeysOut, _Out> merge_by_key(__CUPORT_ON, _Keys a, _Keys a_end, _OtherKeys b, _OtherKeys b_end, _In a_values,
                                  _Other b_values, _KeysOut keys_out, _Out out, _Less less = _Less()) {
    static_assert(__algo::IsRandom<_KeysOut>::value, "the output of cuport's merge needs random access");
    __algo::Index from_a = a_end - a, from_b = b_end - b;
    on.each(from_a + from_b, [=](__algo::Index i) mutable {
        if (i < from_a) {
            __algo::ValueOf<_Keys> key = __algo::at(a, i);
            __algo::Index to = i + __algo::bound<false>(b, from_b, key, less);
            __algo::at(keys_out, to) = key, __algo::at(out, to) = __algo::at(a_values, i);
        } else {
            __algo::ValueOf<_OtherKeys> key = __algo::at(b, i -= from_a);
            __algo::Index to = i + __algo::bound<true>(a, from_a, key, less);
            __algo::at(keys_out, to) = key, __algo::at(out, to) = __algo::at(b_values, i);
        }
    });
    return {keys_out + (from_a + from_b), out + (from_a + from_b)};
}

#define __CUPORT_OF_TWO(name)                                            \
    __CUPORT_WITH(class _It, class _Other, class _Out, class _Less = less<>) \
    _Out name(__CUPORT_ON, _It a, _It a_end, _Other b, _Other b_end, _Out out, _Less less = _Less())
__CUPORT_OF_TWO(merge) {
    discard_iterator<> none;
    return thrust::merge_by_key(on, a, a_end, b, b_end, none, none, out, none, less).first;
}
__CUPORT_OF_TWO(set_intersection) {
    __algo::IsPaired<true, _It, _Other, _Less> test{a, b, b_end - b, less};
    return __algo::after(out, on.select(a_end - a, test, a, out, __algo::Nothing()));
}
__CUPORT_OF_TWO(set_difference) {
    __algo::IsPaired<false, _It, _Other, _Less> test{a, b, b_end - b, less};
    return __algo::after(out, on.select(a_end - a, test, a, out, __algo::Nothing()));
}
#undef __CUPORT_OF_TWO

// These three need memory, so a kernel cannot call them.
template <__algo::Place _Where, class _It, class _Other, class _Out, class _Less = less<>>
_Out set_union(__CUPORT_ON, _It a, _It a_end, _Other b, _Other b_end, _Out out, _Less less = _Less()) {
    __algo::Memory<__algo::ValueOf<_Other>, _Where> more(b_end - b);
    return thrust::merge(on, a, a_end, more.get(), thrust::set_difference(on, b, b_end, a, a_end, more.get(), less), out, less);
}
template <__algo::Place _Where, class _It, class _Other, class _Out, class _Less = less<>>
_Out set_symmetric_difference(__CUPORT_ON, _It a, _It a_end, _Other b, _Other b_end, _Out out, _Less less = _Less()) {
    __algo::Memory<__algo::ValueOf<_It>, _Where> own(a_end - a);
    __algo::Memory<__algo::ValueOf<_Other>, _Where> more(b_end - b);
    return thrust::merge(on, own.get(), thrust::set_difference(on, a, a_end, b, b_end, own.get(), less), more.get(),
                         thrust::set_difference(on, b, b_end, a, a_end, more.get(), less), out, less);
}
template <__algo::Place _Where, class _In, class _Out, class _Op = minus<__algo::ValueOf<_In>>>
_Out adjacent_difference(__CUPORT_ON, _In first, _In last, _Out out, _Op op = _Op()) {
    // The output may be the input.
    __algo::Memory<__algo::ValueOf<_In>, _Where> memory(last - first);
    __algo::ValueOf<_In> *in = memory.get();
    thrust::copy(on, first, last, in);
    __CUPORT_FOR(last - first, if (i == 0) __algo::at(out, 0) = in[0]; else __algo::at(out, i) = op(in[i], in[i - 1]));
    return __algo::after(out, last - first);
}

__CUPORT_ALGORITHM(equal_range) __CUPORT_ALGORITHM(merge) __CUPORT_ALGORITHM(merge_by_key)
__CUPORT_ALGORITHM(set_intersection) __CUPORT_ALGORITHM(set_difference) __CUPORT_ALGORITHM(set_union)
__CUPORT_ALGORITHM(set_symmetric_difference) __CUPORT_ALGORITHM(adjacent_difference)

} // namespace thrust
