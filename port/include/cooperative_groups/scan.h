// Running totals over a tile or a coalesced group, and the operations to take them with.
#pragma once
#pragma GCC system_header
#include "../cooperative_groups.h"
#ifdef __CUDA__

namespace cooperative_groups {

#define __CUPORT_OPERATION(name, result)                                      \
    template <class _Tp> struct name {                                        \
        __CUPORT_METHOD _Tp operator()(_Tp a, _Tp b) const { return result; } \
    };
__CUPORT_OPERATION(plus, a + b)
__CUPORT_OPERATION(less, b < a ? b : a)
__CUPORT_OPERATION(greater, a < b ? b : a)
__CUPORT_OPERATION(bit_and, a &b)
__CUPORT_OPERATION(bit_or, a | b)
__CUPORT_OPERATION(bit_xor, a ^ b)
#undef __CUPORT_OPERATION

template <class _Group, class _Tp, class _Op = plus<_Tp>>
__device__ inline _Tp inclusive_scan(const _Group &group, _Tp value, _Op combine = _Op()) {
    for (unsigned step = 1; step < group.size(); step *= 2) {
        _Tp before = group.shfl_up(value, step);
        if (group.thread_rank() >= step) value = combine(value, before);
    }
    return value;
}

// The first thread gets zero, whatever the operation.
template <class _Group, class _Tp, class _Op = plus<_Tp>>
__device__ inline _Tp exclusive_scan(const _Group &group, _Tp value, _Op combine = _Op()) {
    _Tp before = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() == 0 ? _Tp{} : before;
}

} // namespace cooperative_groups

#endif
