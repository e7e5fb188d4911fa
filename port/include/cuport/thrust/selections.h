// The algorithms that keep some elements. All of them keep their order.
#pragma once
#pragma GCC system_header
#include "reductions.h"

namespace thrust {

__CUPORT_WITH(class _In, class _Stencil, class _Out, class _Test)
_Out copy_if(__CUPORT_ON, _In first, _In last, _Stencil stencil, _Out out, _Test test) {
    __algo::Passes<_Stencil, _Test> passes{stencil, test};
    return __algo::after(out, on.select(__algo::length(first, last), passes, first, out, __algo::Nothing()));
}
__CUPORT_WITH(class _In, class _Out, class _Test) _Out copy_if(__CUPORT_ON, _In first, _In last, _Out out, _Test test) {
    return thrust::copy_if(on, first, last, first, out, test);
}

__CUPORT_WITH(class _In, class _Stencil, class _Out, class _Test)
_Out remove_copy_if(__CUPORT_ON, _In first, _In last, _Stencil stencil, _Out out, _Test test) {
    return thrust::copy_if(on, first, last, stencil, out, __algo::Negated<_Test>{test});
}
__CUPORT_WITH(class _In, class _Out, class _Test) _Out remove_copy_if(__CUPORT_ON, _In first, _In last, _Out out, _Test test) {
    return thrust::remove_copy_if(on, first, last, first, out, test);
}
__CUPORT_WITH(class _In, class _Out, class _Tp) _Out remove_copy(__CUPORT_ON, _In first, _In last, _Out out, _Tp value) {
    return thrust::remove_copy_if(on, first, last, out, __algo::Is<_Tp>{value});
}
__CUPORT_WITH(class _It, class _Stencil, class _Test) _It remove_if(__CUPORT_ON, _It first, _It last, _Stencil stencil, _Test test) {
    return thrust::remove_copy_if(on, first, last, stencil, first, test);
}
__CUPORT_WITH(class _It, class _Test) _It remove_if(__CUPORT_ON, _It first, _It last, _Test test) {
    return thrust::remove_copy_if(on, first, last, first, test);
}
__CUPORT_WITH(class _It, class _Tp) _It remove(__CUPORT_ON, _It first, _It last, _Tp value) {
    return thrust::remove_copy(on, first, last, first, value);
}

__CUPORT_WITH(class _In, class _Out, class _Equal = equal_to<>)
_Out unique_copy(__CUPORT_ON, _In first, _In last, _Out out, _Equal equal = _Equal()) {
    __algo::IsHead<_In, _Equal> is_head{first, equal};
    return __algo::after(out, on.select(__algo::length(first, last), is_head, first, out, __algo::Nothing()));
}
__CUPORT_WITH(class _It, class _Equal = equal_to<>) _It unique(__CUPORT_ON, _It first, _It last, _Equal equal = _Equal()) {
    return thrust::unique_copy(on, first, last, first, equal);
}
__CUPORT_WITH(class _It, class _Equal = equal_to<>)
ptrdiff_t unique_count(__CUPORT_ON, _It first, _It last, _Equal equal = _Equal()) {
    return on.reduce(last - first, __algo::IsHead<_It, _Equal>{first, equal}, ptrdiff_t(0), plus<ptrdiff_t>());
}
__CUPORT_WITH(class _Keys, class _In, class _KeysOut, class _Out, class _Equal = equal_to<>)
pair<_KeysOut, _Out> unique_by_key_copy(__CUPORT_ON, _Keys first, _Keys last, _In in, _KeysOut keys_out, _Out out,
                                        _Equal equal = _Equal()) {
    __algo::Index kept = on.select(last - first, __algo::IsHead<_Keys, _Equal>{first, equal}, thrust::make_zip_iterator(first, in),
                                   thrust::make_zip_iterator(keys_out, out), __algo::Nothing());
    return {keys_out + kept, out + kept};
}
__CUPORT_WITH(class _Keys, class _It, class _Equal = equal_to<>)
pair<_Keys, _It> unique_by_key(__CUPORT_ON, _Keys first, _Keys last, _It values, _Equal equal = _Equal()) {
    return thrust::unique_by_key_copy(on, first, last, values, first, values, equal);
}

#define __CUPORT_PARTITIONS(name)                                                                          \
    __CUPORT_WITH(class _It, class _Stencil, class _Test)                                                  \
    _It name(__CUPORT_ON, _It first, _It last, _Stencil stencil, _Test test) {                             \
        return first + on.partition(last - first, __algo::Passes<_Stencil, _Test>{stencil, test}, first);  \
    }                                                                                                      \
    __CUPORT_WITH(class _It, class _Test) _It name(__CUPORT_ON, _It first, _It last, _Test test) {         \
        return thrust::name(on, first, last, first, test);                                                 \
    }                                                                                                      \
    __CUPORT_WITH(class _In, class _Stencil, class _Out, class _Rest, class _Test)                         \
    pair<_Out, _Rest> name##_copy(__CUPORT_ON, _In first, _In last, _Stencil stencil, _Out out, _Rest rest, \
                                  _Test test) {                                                            \
        __algo::Passes<_Stencil, _Test> passes{stencil, test};                                             \
        __algo::Index kept = on.select(last - first, passes, first, out, rest);                            \
        return {__algo::after(out, kept), __algo::after(rest, last - first - kept)};                       \
    }                                                                                                      \
    __CUPORT_WITH(class _In, class _Out, class _Rest, class _Test)                                         \
    pair<_Out, _Rest> name##_copy(__CUPORT_ON, _In first, _In last, _Out out, _Rest rest, _Test test) {    \
        return thrust::name##_copy(on, first, last, first, out, rest, test);                               \
    }                                                                                                      \
    __CUPORT_ALGORITHM(name) __CUPORT_ALGORITHM(name##_copy)
__CUPORT_PARTITIONS(partition)
__CUPORT_PARTITIONS(stable_partition)
#undef __CUPORT_PARTITIONS

__CUPORT_ALGORITHM(copy_if) __CUPORT_ALGORITHM(remove_copy_if) __CUPORT_ALGORITHM(remove_copy)
__CUPORT_ALGORITHM(remove_if) __CUPORT_ALGORITHM(remove)
__CUPORT_ALGORITHM(unique_copy) __CUPORT_ALGORITHM(unique) __CUPORT_ALGORITHM(unique_count)
__CUPORT_ALGORITHM(unique_by_key_copy) __CUPORT_ALGORITHM(unique_by_key)

} // namespace thrust
