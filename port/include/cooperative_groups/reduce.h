// Reductions over a tile or a coalesced group. Every thread gets the result.
#pragma once
#pragma GCC system_header
#include "scan.h"
#ifdef __CUDA__

namespace cooperative_groups {

template <unsigned _Size, class _Parent, class _Tp, class _Op>
__device__ inline _Tp reduce(const thread_block_tile<_Size, _Parent> &tile, _Tp value,
                             _Op combine) {
#pragma unroll
    for (unsigned step = _Size / 2; step > 0; step /= 2)
        value = combine(value, tile.shfl_xor(value, step));
    return value;
}

template <class _Tp, class _Op>
__device__ inline _Tp reduce(const coalesced_group &group, _Tp value, _Op combine) {
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

} // namespace cooperative_groups

#endif
