// A stable merge sort over the device: each block sorts a tile, and passes then merge pairs of runs.
#pragma once
#pragma GCC system_header
#include "merge.h"
#include "radix_sort.h"

namespace __algo {

template <class _Key, class _Value> struct MergeShape {
    typedef Shape<most(sizeof(_Key), sizeof(_Value)), 14> _Shape;
    // An odd number of items needs no gaps between the banks.
    static constexpr int threads = _Shape::threads, items = (least(_Shape::items, 9) - 1) | 1, size = threads * items;
    typedef Block<threads> Team;
};

template <class _Key, class _Value, class _Keys, class _Values, class _Less>
__global__ void __launch_bounds__((MergeShape<_Key, _Value>::threads))
    sort_tiles(Index total, _Keys keys_in, _Values values_in, Pairs<_Key, _Value> out, _Less less) {
    typedef MergeShape<_Key, _Value> _Shape;
    constexpr bool has_values = Pairs<_Key, _Value>::has_values;
    // The values stay where they are until their places are known.
    typedef Choose<has_values, int, Nothing> _Origin;
    __shared__ Merger<_Key, _Origin, typename _Shape::Team, _Shape::items> merger;
    Index start = Index(blockIdx.x) * _Shape::size;
    int count = least(total - start, _Shape::size), first = threadIdx.x * _Shape::items;
    _Key keys[_Shape::items];
    _Origin origins[_Shape::items];

    for (int at = threadIdx.x; at < count; at += _Shape::threads) merger.key_tile[at] = __algo::at(keys_in, start + at);
    __syncthreads();
    __CUPORT_EACH(i, _Shape::items) {
        keys[i] = merger.key_tile[least(first + i, count - 1)];
        if constexpr (has_values) origins[i] = first + i;
    }
    merger.sort(keys, origins, count, less);
    __CUPORT_EACH(i, _Shape::items) {
        if (first + i < count) {
            out.keys[start + first + i] = keys[i];
            if constexpr (has_values) out.values[start + first + i] = __algo::at(values_in, start + origins[i]);
        }
    }
}

// Where a tile of the output lies among runs of `run` keys: in the merge of [a, b) and [b, end).
struct MergePlace {
    Index a, b, end, taken;
    __CUPORT_HD MergePlace(Index start, Index run, Index total)
        : a(start / (2 * run) * (2 * run)), b(least(a + run, total)), end(least(b + run, total)), taken(start - a) {}
};

// `splits` has, for each tile, how many keys before it come from the first of its two runs.
template <class _Key, class _Value, class _Less>
__global__ void __launch_bounds__((MergeShape<_Key, _Value>::threads))
    merge_tiles(Index total, Index run, const Index *splits, Pairs<_Key, _Value> in, Pairs<_Key, _Value> out, _Less less) {
    typedef MergeShape<_Key, _Value> _Shape;
    __shared__ Slots<_Key, _Shape::size> tile;
    __shared__ unsigned short order[_Shape::size];
    Index start = Index(blockIdx.x) * _Shape::size;
    MergePlace place(start, run, total);
    int count = least(total - start, _Shape::size), first = threadIdx.x * _Shape::items;
    Index a = place.a + splits[blockIdx.x], b = place.b + place.taken - splits[blockIdx.x];
    int from_a = (start + count == place.end ? place.b : place.a + splits[blockIdx.x + 1]) - a;
    auto origin = [=](int at) { return at < from_a ? a + at : b + (at - from_a); };

    _Key keys[_Shape::items];
    int sources[_Shape::items];
    __CUPORT_EACH(i, _Shape::items) keys[i] = in.keys[origin(least<int>(threadIdx.x + i * _Shape::threads, count - 1))];
    __CUPORT_EACH(i, _Shape::items) tile[threadIdx.x + i * _Shape::threads] = keys[i];
    __syncthreads();
    if (first < count) {
        merge_runs(tile, 0, from_a, count, first, keys, sources, less);
        __CUPORT_EACH(i, _Shape::items) order[first + i] = sources[i];
    }
    __syncthreads();
    __CUPORT_EACH(i, _Shape::items) {
        int at = threadIdx.x + i * _Shape::threads;
        if (at < count) {
            out.keys[start + at] = tile[order[at]];
            if constexpr (Pairs<_Key, _Value>::has_values) out.values[start + at] = in.values[origin(order[at])];
        }
    }
}

template <class _Key, class _Value, class _Less>
Pairs<_Key, _Value> merge_passes(Job &job, Index count, Pairs<_Key, _Value> in, Pairs<_Key, _Value> out, _Less less) {
    typedef MergeShape<_Key, _Value> _Shape;
    Index tiles = pieces(count, _Shape::size), *splits = job.take<Index>(tiles);
    for (Index run = _Shape::size; run < count; run *= 2) {
        _Key *keys = in.keys;
        job.each(tiles, [=](Index tile) mutable {
            MergePlace at(tile * _Shape::size, run, count);
            splits[tile] = __algo::merge_path(keys, at.a, at.b - at.a, at.b, at.end - at.b, at.taken, less);
        });
        job.launch(merge_tiles<_Key, _Value, _Less>, tiles, _Shape::threads, count, run, splits, in, out, less);
        std::swap(in, out);
    }
    return in;
}

// The output itself serves as working memory, if it is an array.
template <class _Tp, class _It> _Tp *spare_for(Job &job, Index count, _It out) {
    if constexpr (Contiguous<_It>::value && IsSame<_Tp, ValueOf<_It>>::value) return Contiguous<_It>::address(out);
    else return job.take<_Tp>(count);
}

// Without values, their two iterators are null pointers to `Nothing`.
template <class _Keys, class _Values, class _KeysOut, class _ValuesOut, class _Less>
void merge_sort(Job &job, Index count, _Keys keys, _Values values, _KeysOut keys_out, _ValuesOut values_out, _Less less) {
    typedef ValueOf<_Keys> _Key;
    typedef ValueOf<_Values> _Value;
    typedef MergeShape<_Key, _Value> _Shape;
    auto tiles = Pairs<_Key, _Value>::take(job, count);
    Pairs<_Key, _Value> spare{spare_for<_Key>(job, count, keys_out), spare_for<_Value>(job, count, values_out)};
    job.launch(sort_tiles<_Key, _Value, _Keys, _Values, _Less>, pieces(count, _Shape::size), _Shape::threads, count,
               keys, values, tiles, less);
    Pairs<_Key, _Value> sorted = __algo::merge_passes(job, count, tiles, spare, less);
    if (!__algo::is_same_place(sorted.keys, keys_out)) job.copy(sorted.keys, count, keys_out);
    if constexpr (Pairs<_Key, _Value>::has_values)
        if (!__algo::is_same_place(sorted.values, values_out)) job.copy(sorted.values, count, values_out);
}

} // namespace __algo
