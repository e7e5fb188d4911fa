// The steps of a stable merge sort within a block or a warp.
#pragma once
#pragma GCC system_header
#include "collectives.h"

namespace __algo {

// How many of the first `taken` keys of a merge come from the run that starts at `a`.
template <class _Keys, class _Int, class _Less>
__device__ inline _Int merge_path(_Keys &keys, _Int a, _Int a_count, _Int b, _Int b_count, _Int taken,
                                  _Less &less) {
    _Int low = most(taken - b_count, 0), high = least(taken, a_count);
    while (low < high) {
        _Int middle = (low + high) >> 1;
        auto left = keys[a + middle], right = keys[b + taken - 1 - middle];
        if (less(right, left)) high = middle;
        else low = middle + 1;
    }
    return low;
}

// Takes this thread's keys, from the `taken`th on, of the merge of [a, b) and [b, end). `sources`
// gets where they were.
template <class _Keys, class _Key, int _Items, class _Less>
__device__ inline void merge_runs(_Keys &tile, int a, int b, int end, int taken, _Key (&keys)[_Items],
                                  int (&sources)[_Items], _Less &less) {
    int middle = b, from_a = merge_path(tile, a, b - a, b, end - b, taken, less);
    a += from_a, b += taken - from_a;
    // The head of a run that has ended is some other key, and is not compared.
    _Key left = tile[least(a, end - 1)], right = tile[least(b, end - 1)];
    __CUPORT_EACH(i, _Items) {
        bool takes_b = b < end && (a >= middle || less(right, left));
        keys[i] = takes_b ? right : left;
        sources[i] = takes_b ? b++ : a++;
        _Key next = tile[least(takes_b ? b : a, end - 1)];
        if (takes_b) right = next;
        else left = next;
    }
}

template <class _Key, class _Value, class _Block, int _Items> struct Merger {
    static constexpr bool has_values = !IsSame<_Value, Nothing>::value;
    union {
        Tile<_Key, _Block::threads, _Items> key_tile;
        Tile<_Value, _Block::threads, _Items> value_tile;
    };

    // Sorts the first `count` of the block's items, which are blocked. The others are left as they are.
    template <class _Less>
    __device__ void sort(_Key (&keys)[_Items], _Value (&values)[_Items], int count, _Less &less) {
        int first = _Block::rank() * _Items, own = count - first;
        __CUPORT_EACH(round, _Items) {
#pragma unroll
            for (int i = round % 2; i + 1 < _Items; i += 2) {
                if (i + 1 < own && less(keys[i + 1], keys[i])) {
                    exchange(keys[i], keys[i + 1]);
                    if constexpr (has_values) exchange(values[i], values[i + 1]);
                }
            }
        }
        for (int threads = 1; threads < _Block::threads; threads *= 2) {
            _Block::wait();
            __CUPORT_EACH(i, _Items) if (i < own) key_tile[first + i] = keys[i];
            _Block::wait();
            int a = (_Block::rank() & -2 * threads) * _Items, run = threads * _Items, sources[_Items];
            if (own > 0) {
                _Key merged[_Items];
                merge_runs(key_tile, a, least(a + run, count), least(a + 2 * run, count), first - a, merged,
                           sources, less);
                __CUPORT_EACH(i, _Items) if (i < own) keys[i] = merged[i];
            }
            if constexpr (has_values) {
                _Block::wait();
                __CUPORT_EACH(i, _Items) if (i < own) value_tile[first + i] = values[i];
                _Block::wait();
                __CUPORT_EACH(i, _Items) if (i < own) values[i] = value_tile[sources[i]];
            }
        }
    }

private:
    template <class _Tp> static __CUPORT_D void exchange(_Tp &a, _Tp &b) {
        _Tp old = a;
        a = b, b = old;
    }
};

} // namespace __algo
