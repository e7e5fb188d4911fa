// BlockAdjacentDifference and BlockDiscontinuity, which compare each item with its neighbour.
#pragma once
#pragma GCC system_header
#include "block_scan.h"

namespace __algo {

template <class _Tp, class _Block> struct Edges {
    Slots<_Tp, _Block::threads> firsts, lasts;

    // Calls `visit(i, item, neighbour)` for each item that has one on the left, or else
    // `alone(i, item)`. `outer` is the neighbour of the whole tile, if there is one. A call may
    // overwrite its own item.
    template <int _Items, class _Visit, class _Alone, class... _Outer>
    __device__ void left(const _Tp (&in)[_Items], _Visit visit, _Alone alone, _Outer... outer) {
        int rank = _Block::rank();
        lasts[rank] = in[_Items - 1];
        __syncthreads();
        __CUPORT_EACH(i, _Items - 1) visit(_Items - 1 - i, in[_Items - 1 - i], in[_Items - 2 - i]);
        if (rank > 0) visit(0, in[0], lasts[rank - 1]);
        else if constexpr (sizeof...(outer) > 0) visit(0, in[0], _Tp(outer)...);
        else alone(0, in[0]);
    }

    template <int _Items, class _Visit, class _Alone, class... _Outer>
    __device__ void right(const _Tp (&in)[_Items], _Visit visit, _Alone alone, _Outer... outer) {
        int rank = _Block::rank();
        firsts[rank] = in[0];
        __syncthreads();
        __CUPORT_EACH(i, _Items - 1) visit(i, in[i], in[i + 1]);
        if (rank + 1 < _Block::threads) visit(_Items - 1, in[_Items - 1], firsts[rank + 1]);
        else if constexpr (sizeof...(outer) > 0) visit(_Items - 1, in[_Items - 1], _Tp(outer)...);
        else alone(_Items - 1, in[_Items - 1]);
    }
};

// An operator that flags may take the place of its second item too.
template <class _Op, class _Tp>
__CUPORT_D auto flag(_Op &op, _Tp a, _Tp b, int place, int) __CUPORT_RETURNS(op(a, b, place))
template <class _Op, class _Tp> __CUPORT_D auto flag(_Op &op, _Tp a, _Tp b, int, long) __CUPORT_RETURNS(op(a, b))

} // namespace __algo

namespace cub {

template <class _Tp, int _X, int _Y = 1, int _Z = 1, int = 0> class BlockDiscontinuity {
    typedef __algo::Block<_X, _Y, _Z> _Block;

public:
    typedef __algo::Edges<_Tp, _Block> TempStorage;
    __CUPORT_COLLECTIVE(BlockDiscontinuity)

    template <int _Items, class _Flag, class _Op, class... _Outer>
    __device__ void FlagHeads(_Flag (&heads)[_Items], _Tp (&in)[_Items], _Op op, _Outer... before) {
        auto visit = [&](int i, _Tp item, _Tp left) {
            heads[i] = __algo::flag(op, left, item, _Block::rank() * _Items + i, 0);
        };
        shared.left(in, visit, [&](int i, _Tp) { heads[i] = 1; }, before...);
    }
    template <int _Items, class _Flag, class _Op, class... _Outer>
    __device__ void FlagTails(_Flag (&tails)[_Items], _Tp (&in)[_Items], _Op op, _Outer... after) {
        auto visit = [&](int i, _Tp item, _Tp right) {
            tails[i] = __algo::flag(op, item, right, _Block::rank() * _Items + i + 1, 0);
        };
        shared.right(in, visit, [&](int i, _Tp) { tails[i] = 1; }, after...);
    }

#define __CUPORT_BOTH(parameters, before, after)                                      \
    template <int _Items, class _Flag, class _Op> __device__ void FlagHeadsAndTails parameters { \
        FlagHeads before;                                                             \
        FlagTails after;                                                              \
    }
    __CUPORT_BOTH((_Flag (&heads)[_Items], _Flag (&tails)[_Items], _Tp (&in)[_Items], _Op op),
                  (heads, in, op), (tails, in, op))
    __CUPORT_BOTH((_Flag (&heads)[_Items], _Flag (&tails)[_Items], _Tp after, _Tp (&in)[_Items], _Op op),
                  (heads, in, op), (tails, in, op, after))
    __CUPORT_BOTH((_Flag (&heads)[_Items], _Tp before, _Flag (&tails)[_Items], _Tp (&in)[_Items], _Op op),
                  (heads, in, op, before), (tails, in, op))
    __CUPORT_BOTH((_Flag (&heads)[_Items], _Tp before, _Flag (&tails)[_Items], _Tp after, _Tp (&in)[_Items], _Op op),
                  (heads, in, op, before), (tails, in, op, after))
#undef __CUPORT_BOTH
};

template <class _Tp, int _X, int _Y = 1, int _Z = 1, int = 0> class BlockAdjacentDifference {
    typedef __algo::Block<_X, _Y, _Z> _Block;

public:
    typedef __algo::Edges<_Tp, _Block> TempStorage;
    __CUPORT_COLLECTIVE(BlockAdjacentDifference)

    template <int _Items, class _Up, class _Op, class... _Outer>
    __device__ void SubtractLeft(_Tp (&in)[_Items], _Up (&out)[_Items], _Op op, _Outer... before) {
        auto visit = [&](int i, _Tp item, _Tp left) { out[i] = op(item, left); };
        shared.left(in, visit, [&](int i, _Tp item) { out[i] = item; }, before...);
    }
    template <int _Items, class _Up, class _Op, class... _Outer>
    __device__ void SubtractRight(_Tp (&in)[_Items], _Up (&out)[_Items], _Op op, _Outer... after) {
        auto visit = [&](int i, _Tp item, _Tp right) { out[i] = op(item, right); };
        shared.right(in, visit, [&](int i, _Tp item) { out[i] = item; }, after...);
    }

    // The items from `count` on are copied.
    template <int _Items, class _Up, class _Op, class... _Outer>
    __device__ void SubtractLeftPartialTile(_Tp (&in)[_Items], _Up (&out)[_Items], _Op op, int count,
                                            _Outer... before) {
        auto visit = [&](int i, _Tp item, _Tp left) {
            if (_Block::rank() * _Items + i < count) out[i] = op(item, left);
            else out[i] = item;
        };
        shared.left(in, visit, [&](int i, _Tp item) { out[i] = item; }, before...);
    }
    template <int _Items, class _Up, class _Op>
    __device__ void SubtractRightPartialTile(_Tp (&in)[_Items], _Up (&out)[_Items], _Op op, int count) {
        auto visit = [&](int i, _Tp item, _Tp right) {
            if (_Block::rank() * _Items + i + 1 < count) out[i] = op(item, right);
            else out[i] = item;
        };
        shared.right(in, visit, [&](int i, _Tp item) { out[i] = item; });
    }
};

} // namespace cub
