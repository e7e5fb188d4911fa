// BlockRadixSort, BlockMergeSort and WarpMergeSort. All are stable.
#pragma once
#pragma GCC system_header
#include "../algo/merge.h"
#include "../algo/rank.h"
#include "block_scan.h"

namespace cub {

// The parameters between the values' type and the block's height only tune NVIDIA's.
template <class _Key, int _X, int _Items, class _Value = NullType, int = 4, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, int = 0, int _Y = 1, int _Z = 1, int = 0>
class BlockRadixSort {
    typedef __algo::Block<_X, _Y, _Z> _Block;
    typedef __algo::Blocked<_Block, _Items> _Blocked;
    typedef __algo::Striped<_Block, _Items> _Striped;
    typedef __algo::WarpStriped<_Block, _Items> _Ranked;

public:
    union TempStorage {
        __algo::Ranker<_Block, _Items> ranker;
        __algo::Tile<_Key, _Block::threads, _Items> keys;
        __algo::Tile<_Value, _Block::threads, _Items> values;
    };
    __CUPORT_COLLECTIVE(BlockRadixSort)

#define __CUPORT_SORT(name, Layout, is_descending)                                                           \
    __CUPORT_D void name(_Key (&keys)[_Items], int begin = 0, int end = 8 * sizeof(_Key)) {                  \
        run<Layout>(begin, end, is_descending, keys);                                                        \
    }                                                                                                        \
    __CUPORT_D void name(_Key (&keys)[_Items], _Value (&values)[_Items], int begin = 0,                      \
                         int end = 8 * sizeof(_Key)) {                                                       \
        run<Layout>(begin, end, is_descending, keys, values);                                                \
    }
    __CUPORT_SORT(Sort, _Blocked, false)
    __CUPORT_SORT(SortDescending, _Blocked, true)
    __CUPORT_SORT(SortBlockedToStriped, _Striped, false)
    __CUPORT_SORT(SortDescendingBlockedToStriped, _Striped, true)
#undef __CUPORT_SORT

private:
    // Puts the items at their places, and takes them back in the order of a pass or of the result.
    template <class _Result, class _Tile, class _Tp>
    static __device__ void move(_Tile &tile, _Tp (&items)[_Items], unsigned (&places)[_Items], bool is_last) {
        __CUPORT_EACH(i, _Items) tile[places[i]] = items[i];
        __syncthreads();
        __CUPORT_EACH(i, _Items) items[i] = tile[is_last ? _Result::at(i) : _Ranked::at(i)];
        __syncthreads();
    }

    template <class _Result, class... _Values>
    __device__ void run(int begin, int end, bool is_descending, _Key (&keys)[_Items], _Values &...values) {
        unsigned places[_Items];
        __CUPORT_EACH(i, _Items) places[i] = _Blocked::at(i);
        for (int bit = begin;; bit += __algo::radix_bits) {
            move<_Result>(shared.keys, keys, places, bit >= end);
            (move<_Result>(shared.values, values, places, bit >= end), ...);
            if (bit >= end) break;
            __algo::Digit digit = __algo::Digit::at(bit, end, is_descending);
            __CUPORT_EACH(i, _Items) places[i] = digit.of(keys[i]);
            shared.ranker.rank(places);
            __syncthreads();
        }
    }
};

template <class _Key, class _Value, class _Block, int _Items> class __MergeSort {
public:
    typedef __algo::Merger<_Key, _Value, _Block, _Items> TempStorage;
    __CUPORT_COLLECTIVE(__MergeSort)

    // The keys from `count` on become `rest`.
    template <class _Less>
    __device__ void Sort(_Key (&keys)[_Items], _Value (&values)[_Items], _Less less, int count, _Key rest) {
        shared.sort(keys, values, count, less);
        __CUPORT_EACH(i, _Items) if (_Block::rank() * _Items + i >= count) keys[i] = rest;
    }
    template <class _Less> __CUPORT_D void Sort(_Key (&keys)[_Items], _Value (&values)[_Items], _Less less) {
        shared.sort(keys, values, _Block::threads * _Items, less);
    }
    template <class _Less> __device__ void Sort(_Key (&keys)[_Items], _Less less, int count, _Key rest) {
        _Value none[_Items];
        Sort(keys, none, less, count, rest);
    }
    template <class _Less> __device__ void Sort(_Key (&keys)[_Items], _Less less) {
        _Value none[_Items];
        Sort(keys, none, less);
    }
    template <class... _Args> __CUPORT_D void StableSort(_Args &&...args) { Sort(args...); }
};

template <class _Key, int _X, int _Items, class _Value = NullType, int _Y = 1, int _Z = 1>
using BlockMergeSort = __MergeSort<_Key, _Value, __algo::Block<_X, _Y, _Z>, _Items>;
template <class _Key, int _Items, int _Width = 32, class _Value = NullType, int = 0>
using WarpMergeSort = __MergeSort<_Key, _Value, __algo::WarpAsBlock<_Width>, _Items>;

} // namespace cub
