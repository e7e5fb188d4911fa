// CUB's iterators, which are Thrust's under other names.
#pragma once
#pragma GCC system_header
#include "../thrust/iterators.h"
#include "types.h"

namespace cub {

template <class _Tp, class = ptrdiff_t> using CountingInputIterator = thrust::counting_iterator<_Tp>;
template <class _Tp, class = ptrdiff_t> using ConstantInputIterator = thrust::constant_iterator<_Tp>;
template <class = ptrdiff_t> using DiscardOutputIterator = thrust::discard_iterator<>;
template <class _Tp, class _Op, class _It, class = ptrdiff_t>
using TransformInputIterator = thrust::transform_iterator<_Op, _It, _Tp, _Tp>;

// It pairs each element with its place.
template <class _It, class _Int = ptrdiff_t, class _Tp = __algo::ValueOf<_It>>
class ArgIndexInputIterator
    : public thrust::iterator_adaptor<ArgIndexInputIterator<_It, _Int, _Tp>, _It, KeyValuePair<_Int, _Tp>,
                                      thrust::use_default, void, KeyValuePair<_Int, _Tp>> {
    friend thrust::iterator_core_access;
    _It first;
    __CUPORT_HD KeyValuePair<_Int, _Tp> dereference() const { return {_Int(this->base() - first), _Tp(*this->base())}; }

public:
    __CUPORT_HD ArgIndexInputIterator(_It first, _Int place = 0)
        : ArgIndexInputIterator::iterator_adaptor(first + place), first(first) {}
};

} // namespace cub
