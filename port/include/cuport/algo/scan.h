// Reductions and scans over the device. No block waits for another.
//
// `load(i)` gives an element, and `store` takes a result.
#pragma once
#pragma GCC system_header
#include "job.h"
#include "std.h"

#include <initializer_list>

namespace __algo {

// Adds up every `stride`th element from `at`, which is before `end`, in any order.
template <class _Tp, class _Load, class _Op>
__device__ inline _Tp fold(_Load &load, Index at, Index end, Index stride, _Op &op) {
    constexpr int items = Shape<sizeof(_Tp), 8>::items;
    _Tp sum = load(at);
    for (at += stride; at + (items - 1) * stride < end; at += items * stride) {
        Slots<_Tp, items> some;
        __CUPORT_EACH(i, items) some[i] = load(at + i * stride);
        __CUPORT_EACH(i, items) sum = op(sum, some[i]);
    }
    for (; at < end; at += stride) {
        _Tp next = load(at);
        sum = op(sum, next);
    }
    return sum;
}

// The first thread gets the total of the elements from `start` to `end`, if there are any.
template <class _Tp, class _Team, class _Load, class _Op>
__device__ inline _Tp reduce_span(Scanner<_Tp, _Team> &scanner, _Load &load, Index start, Index end, _Op &op) {
    Slots<_Tp, 1> sum{};
    if (start + _Team::rank() < end) sum[0] = fold<_Tp>(load, start + _Team::rank(), end, _Team::threads, op);
    // Without elements, the first thread's value is passed through.
    return scanner.reduce(sum[0], op, int(most(least(end - start, _Team::threads), 1)));
}

// With several blocks it writes `partials`. With one, it reads them if `is_second`.
template <class _Tp, class _Load, class _Op, class _Store>
__global__ void __launch_bounds__((Shape<sizeof(_Tp), 8>::threads))
    reduce_elements(Index count, Index span, _Tp *partials, bool is_second, _Load load, _Op op, _Store store) {
    typedef typename Shape<sizeof(_Tp), 8>::Team _Team;
    __shared__ Scanner<_Tp, _Team> scanner;
    Index start = blockIdx.x * span, end = least(start + span, count), at = start + threadIdx.x;
    auto partial = [=](Index i) { return partials[i]; };
    Slots<_Tp, 1> sum{};
    if (at < end)
        sum[0] = is_second ? fold<_Tp>(partial, at, end, _Team::threads, op) : fold<_Tp>(load, at, end, _Team::threads, op);
    sum[0] = scanner.reduce(sum[0], op, int(most(least(end - start, _Team::threads), 1)));
    if (threadIdx.x == 0) {
        if (gridDim.x > 1) partials[blockIdx.x] = sum[0];
        else store(sum[0], count > 0);
    }
}

// Calls `store(total, is_any)` once. The operator must commute.
template <class _Tp, class _Load, class _Op, class _Store>
void reduce(Job &job, Index count, _Load load, _Op op, _Store store) {
    typedef Shape<sizeof(_Tp), 8> _Shape;
    Split split(count, 2 * _Shape::size, 2048);
    _Tp *partials = job.take<_Tp>(2048);
    auto kernel = reduce_elements<_Tp, _Load, _Op, _Store>;
    job.launch(kernel, most(split.blocks, 1), _Shape::threads, count, split.span, partials, false, load, op, store);
    if (split.blocks > 1)
        job.launch(kernel, 1, _Shape::threads, split.blocks, split.blocks, partials, true, load, op, store);
}

// A block for each segment. `bounds(segment)` gives a pair, and `store` is also told the segment.
template <class _Tp, class _Bounds, class _Load, class _Op, class _Store>
__global__ void __launch_bounds__((Shape<sizeof(_Tp), 8>::threads))
    reduce_segments(_Bounds bounds, _Load load, _Op op, _Store store) {
    __shared__ Scanner<_Tp, typename Shape<sizeof(_Tp), 8>::Team> scanner;
    thrust::pair<Index, Index> own = bounds(blockIdx.x);
    _Tp total = reduce_span(scanner, load, own.first, own.second, op);
    if (threadIdx.x == 0) store(blockIdx.x, total, own.first < own.second);
}

template <class _Tp> struct ScanTile : Shape<sizeof(_Tp), 16> {
    typedef Shape<sizeof(_Tp), 16> _Shape;
    Tile<_Tp, _Shape::threads, _Shape::items> tile;
    Scanner<_Tp, typename _Shape::Team> scanner;

    template <class _Load> __device__ void fill(_Load &load, Index start, int count) {
        if (count == _Shape::size) {
            Slots<_Tp, _Shape::items> some;
            __CUPORT_EACH(i, _Shape::items) some[i] = load(start + threadIdx.x + i * _Shape::threads);
            __CUPORT_EACH(i, _Shape::items) tile[threadIdx.x + i * _Shape::threads] = some[i];
        } else {
            for (int at = threadIdx.x; at < count; at += _Shape::threads) tile[at] = load(start + at);
        }
    }

    template <class _Store> __device__ void drain(_Store &store, Index start, int count) {
        __CUPORT_EACH(i, _Shape::items) {
            int at = threadIdx.x + i * _Shape::threads;
            if (at < count) store(start + threadIdx.x + i * _Shape::threads, tile[at]);
        }
    }
};

// Each block has a span of tiles. A first launch only writes each span's total. In the second, a block
// goes through the totals before its own as through one more tile.
template <bool _IsInclusive, class _Tp, class _Load, class _Op, class _Start, class _Store>
__global__ void __launch_bounds__(ScanTile<_Tp>::threads)
    scan_elements(Index count, Index span, _Tp *totals, bool is_first, _Load load, _Op op, _Start start, _Store store) {
    typedef ScanTile<_Tp> _Tile;
    __shared__ _Tile shared;
    Slots<_Tp, 1> carry{};
    bool has_carry = false;
    if constexpr (!IsSame<_Start, Nothing>::value)
        if (!is_first) carry[0] = start(), has_carry = true;

    Index begin = blockIdx.x * span, end = least(begin + span, count);
    for (Index at = is_first || begin == 0 ? begin : begin - _Tile::size; at < end; at += _Tile::size) {
        int size = at < begin ? blockIdx.x : least(end - at, _Tile::size);
        int first = threadIdx.x * _Tile::items, own = size - first;
        if (at >= begin) shared.fill(load, at, size);
        else for (int i = threadIdx.x; i < size; i += _Tile::threads) shared.tile[i] = totals[i];
        __syncthreads();
        _Tp sum = shared.tile[own > 0 ? first : 0], total = sum;
        __CUPORT_EACH(i, _Tile::items - 1) if (i + 1 < own) sum = op(sum, shared.tile[first + i + 1]);
        sum = shared.scanner.scan(sum, op, total, pieces(size, _Tile::items));
        bool writes = !is_first && at >= begin;
        if (writes && own > 0) {
            if (has_carry) sum = first == 0 ? carry[0] : _Tp(op(carry[0], sum));
            __CUPORT_EACH(i, _Tile::items) {
                if (i < own) {
                    _Tp next = shared.tile[first + i];
                    if (i > 0 || first > 0 || has_carry) next = op(sum, next);
                    shared.tile[first + i] = _IsInclusive ? next : sum;
                    sum = next;
                }
            }
        }
        carry[0] = has_carry ? _Tp(op(carry[0], total)) : total, has_carry = true;
        __syncthreads();
        if (writes) shared.drain(store, at, size);
    }
    if (is_first && threadIdx.x == 0) totals[blockIdx.x] = carry[0];
}

// Calls `store(i, result)`. `start()` gives what comes before the first element, or is `Nothing`.
// Most elements are loaded twice.
template <bool _IsInclusive, class _Tp, class _Load, class _Op, class _Start, class _Store>
void scan(Job &job, Index count, _Load load, _Op op, _Start start, _Store store) {
    typedef ScanTile<_Tp> _Tile;
    Split split(count, _Tile::size, _Tile::size);
    _Tp *totals = job.take<_Tp>(_Tile::size);
    for (bool is_first : {true, false})
        job.launch(scan_elements<_IsInclusive, _Tp, _Load, _Op, _Start, _Store>, split.blocks - is_first,
                   _Tile::threads, count, split.span, totals, is_first, load, op, start, store);
}

} // namespace __algo
