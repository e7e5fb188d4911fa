// A stable radix sort over the device. Each pass counts one digit, scans the counts and moves the keys.
#pragma once
#pragma GCC system_header
#include "rank.h"
#include "scan.h"

namespace __algo {

// Keys and their values, which may be `Nothing`.
template <class _Key, class _Value> struct Pairs {
    static constexpr bool has_values = !IsSame<_Value, Nothing>::value;
    _Key *keys;
    _Value *values;

    static Pairs take(Job &job, Index count) {
        return {job.take<_Key>(count), has_values ? job.take<_Value>(count) : nullptr};
    }
};

// The shared memory of a block that moves keys. It has a thread for each digit.
template <class _Key, class _Value> struct RadixTile {
    typedef Block<radix> _Team;
    typedef Pairs<_Key, _Value> _Pairs;
    // Larger values fill a line of the cache well enough by themselves.
    static constexpr bool stages_values = _Pairs::has_values && sizeof(_Value) <= 8;
    static constexpr int items = sizeof(_Key) > 4 || (stages_values && sizeof(_Value) > 4) ? 12 : 16;
    static constexpr int size = radix * items;

    union {
        Ranker<_Team, items> ranker;
        Slots<_Key, size> keys;
        Slots<Choose<stages_values, _Value, char>, size> values;
    };
    // What turns a place in the tile into one in the output.
    unsigned offsets[radix];

    // Moves up to `size` pairs. `next` is where the next key with this thread's digit goes.
    __device__ void move(_Pairs in, _Pairs out, unsigned start, int count, Digit digit, unsigned &next) {
        int own = threadIdx.x, first = WarpStriped<_Team, items>::at(0);
        // Beyond the end, the last pair stands in, and gets the greatest digit.
        auto source = [=](int i) { return start + least(first + 32 * i, count - 1); };
        Slots<_Key, items> held;
        unsigned places[items], targets[items];
        __CUPORT_EACH(i, items) held[i] = in.keys[source(i)];
        __CUPORT_EACH(i, items) places[i] = first + 32 * i < count ? digit.of(held[i]) : radix - 1;
        ranker.rank(places);
        unsigned begin = ranker.counts[0][own], end = own + 1 < radix ? ranker.counts[0][own + 1] : count;
        offsets[own] = next - begin;
        next += end - begin;
        __syncthreads();
        __CUPORT_EACH(i, items) keys[places[i]] = held[i];
        Slots<Choose<stages_values, _Value, char>, items> carried;
        if constexpr (stages_values) __CUPORT_EACH(i, items) carried[i] = in.values[source(i)];
        __syncthreads();
        __CUPORT_EACH(i, items) {
            int at = own + i * radix;
            _Key key = keys[at];
            targets[i] = offsets[digit.of(key)] + at;
            if (at < count) out.keys[targets[i]] = key;
        }
        if constexpr (stages_values) {
            __syncthreads();
            __CUPORT_EACH(i, items) values[places[i]] = carried[i];
            __syncthreads();
            __CUPORT_EACH(i, items) if (own + i * radix < count) out.values[targets[i]] = values[own + i * radix];
        } else if constexpr (_Pairs::has_values) {
            __CUPORT_EACH(i, items)
            if (first + 32 * i < count) out.values[offsets[digit.of(held[i])] + places[i]] = in.values[source(i)];
        }
        __syncthreads();
    }

    __device__ void move_span(_Pairs in, _Pairs out, unsigned start, unsigned end, Digit digit, unsigned next) {
        for (; start < end; start += size) move(in, out, start, least(end - start, size), digit, next);
    }
};

// How many keys from `start` to `end` have this thread's digit.
template <class _Key>
__device__ inline unsigned count_span(unsigned *counts, const _Key *keys, unsigned start, unsigned end, Digit digit) {
    counts[threadIdx.x] = 0;
    __syncthreads();
    unsigned at = start + threadIdx.x;
    for (; at + 7 * radix < end; at += 8 * radix) {
        Slots<_Key, 8> some;
        __CUPORT_EACH(i, 8) some[i] = (keys + at)[i * radix];
        __CUPORT_EACH(i, 8) atomicAdd<>(&counts[digit.of(some[i])], 1u);
    }
    for (; at < end; at += radix) atomicAdd<>(&counts[digit.of(keys[at])], 1u);
    __syncthreads();
    return counts[threadIdx.x];
}

// The table is in the order of digit, and then of block.
template <class _Key>
__global__ void __launch_bounds__(radix)
    count_digits(Index count, Index span, const _Key *keys, Digit digit, unsigned *table) {
    __shared__ unsigned counts[radix];
    Index start = blockIdx.x * span;
    table[threadIdx.x * gridDim.x + blockIdx.x] = count_span(counts, keys, start, least(start + span, count), digit);
}

template <class _Key, class _Value>
__global__ void __launch_bounds__(radix, 3) move_by_digit(Index count, Index span, Pairs<_Key, _Value> in,
                                                          Pairs<_Key, _Value> out, Digit digit, const unsigned *table) {
    __shared__ RadixTile<_Key, _Value> tile;
    Index start = blockIdx.x * span;
    tile.move_span(in, out, start, least(start + span, count), digit, table[threadIdx.x * gridDim.x + blockIdx.x]);
}

// The bits to sort by, and the two places that the passes write to in turn.
template <class _Key, class _Value> struct RadixPlan {
    typedef Pairs<_Key, _Value> _Pairs;
    _Pairs in, targets[2];
    int begin, end, passes;
    bool is_descending;

    // The result is in `out`, unless `may_overwrite` and an even number of passes leave it in `in`.
    RadixPlan(Job &job, Index count, _Pairs in, _Pairs out, bool may_overwrite, int begin, int end, bool is_descending)
        : in(in), targets{out, in}, begin(begin), end(least(end, 8 * sizeof(_Key))),
          passes(most(pieces(this->end - begin, radix_bits), 1)), is_descending(is_descending) {
        job.limit(count);
        if (may_overwrite) return;
        // A pass without bits only copies.
        if (in.keys == out.keys || (in.values && in.values == out.values)) passes += passes % 2;
        targets[passes % 2] = _Pairs::take(job, count);
        targets[1 - passes % 2] = out;
    }

    _Pairs from(int pass) const { return pass == 0 ? in : targets[1 - pass % 2]; }
    Digit digit(int pass) const { return Digit::at(begin + pass * radix_bits, end, is_descending); }
};

template <class _Key, class _Value> void radix_sort(Job &job, Index count, const RadixPlan<_Key, _Value> &plan) {
    Split split(count, RadixTile<_Key, _Value>::size, 4096);
    unsigned *table = job.take<unsigned>(radix * least(pieces(count, RadixTile<_Key, _Value>::size), 4096));
    size_t used = job.used;
    for (int pass = 0; pass < plan.passes; pass++) {
        job.used = used;
        job.launch(count_digits<_Key>, split.blocks, radix, count, split.span, plan.from(pass).keys, plan.digit(pass), table);
        __algo::scan<false, unsigned>(job, radix * split.blocks, Reader<unsigned, unsigned *>{table},
                                      cuda::std::plus<>(), Always<unsigned>{0}, Writer<unsigned *>{table});
        job.launch(move_by_digit<_Key, _Value>, split.blocks, radix, count, split.span, plan.from(pass),
                   plan.targets[pass % 2], plan.digit(pass), table);
    }
}

// A segment of at most this many keys is sorted in one step, by counting the lesser keys.
constexpr int short_segment = 256;

template <class _Key, class _Value, class _Bounds>
__global__ void __launch_bounds__(short_segment)
    sort_short_segments(_Bounds bounds, Pairs<_Key, _Value> in, Pairs<_Key, _Value> out, int begin, int end,
                        bool is_descending) {
    typedef Unsigned<sizeof(_Key)> _Bits;
    __shared__ _Bits all[short_segment];
    thrust::pair<Index, Index> segment = bounds(blockIdx.x);
    Index count = segment.second - segment.first;
    int own = threadIdx.x, place = 0;
    bool has_key = own < count && count <= short_segment;
    Slots<_Key, 1> key;
    Slots<_Value, 1> value;
    if (has_key) {
        key[0] = in.keys[segment.first + own];
        if constexpr (Pairs<_Key, _Value>::has_values) value[0] = in.values[segment.first + own];
        _Bits bits = is_descending ? ~ordered_bits(key[0]) : ordered_bits(key[0]);
        all[own] = begin < end ? _Bits(bits << (8 * sizeof bits - end)) >> (8 * sizeof bits - end + begin) : 0;
    }
    __syncthreads();
    if (has_key) {
        for (int other = 0; other < count; other++) place += other < own ? all[other] <= all[own] : all[other] < all[own];
        out.keys[segment.first + place] = key[0];
        if constexpr (Pairs<_Key, _Value>::has_values) out.values[segment.first + place] = value[0];
    }
}

// One pass over each longer segment, by one block.
template <class _Key, class _Value, class _Bounds>
__global__ void __launch_bounds__(radix)
    sort_long_segments(_Bounds bounds, Pairs<_Key, _Value> in, Pairs<_Key, _Value> out, Digit digit) {
    __shared__ RadixTile<_Key, _Value> tile;
    __shared__ Scanner<unsigned, Block<radix>> scanner;
    thrust::pair<Index, Index> segment = bounds(blockIdx.x);
    if (segment.second - segment.first <= short_segment) return;
    cuda::std::plus<> add;
    unsigned total, before = scanner.scan(count_span(tile.offsets, in.keys, segment.first, segment.second, digit), add, total);
    tile.move_span(in, out, segment.first, segment.second, digit, segment.first + (threadIdx.x > 0 ? before : 0));
}

template <class _Key, class _Value, class _Bounds>
void sort_segments(Job &job, Index segments, _Bounds bounds, const RadixPlan<_Key, _Value> &plan) {
    job.launch(sort_short_segments<_Key, _Value, _Bounds>, segments, short_segment, bounds, plan.in,
               plan.targets[1 - plan.passes % 2], plan.begin, plan.end, plan.is_descending);
    for (int pass = 0; pass < plan.passes; pass++)
        job.launch(sort_long_segments<_Key, _Value, _Bounds>, segments, radix, bounds, plan.from(pass),
                   plan.targets[pass % 2], plan.digit(pass));
}

} // namespace __algo
