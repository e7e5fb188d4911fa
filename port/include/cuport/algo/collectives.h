// Reductions and scans within a warp and within a block. They keep the order of their operands, and
// need no identity.
#pragma once
#pragma GCC system_header
#include "base.h"

namespace __algo {

enum Shuffle { from_lane, from_below, from_above, from_partner };

template <Shuffle _How, class _Word>
__CUPORT_D _Word shuffle_word(unsigned mask, _Word word, int by, int width) {
    if constexpr (_How == from_lane) return __shfl_sync<>(mask, word, by, width);
    else if constexpr (_How == from_below) return __shfl_up_sync<>(mask, word, by, width);
    else if constexpr (_How == from_above) return __shfl_down_sync<>(mask, word, by, width);
    else return __shfl_xor_sync<>(mask, word, by, width);
}

// A shuffle of any type.
template <Shuffle _How, class _Tp>
__device__ inline _Tp shuffle(unsigned mask, _Tp value, int by, int width = 32) {
    if constexpr (std::is_arithmetic<_Tp>::value) {
        return _Tp(shuffle_word<_How>(mask, +value, by, width));
    } else {
        constexpr int count = (sizeof(_Tp) + 3) / 4;
        unsigned words[count];
        words[count - 1] = 0;
        __builtin_memcpy(words, (const void *)&value, sizeof value);
        __CUPORT_EACH(i, count) words[i] = shuffle_word<_How>(mask, words[i], by, width);
        __builtin_memcpy((void *)&value, words, sizeof value);
        return value;
    }
}

__CUPORT_HD constexpr unsigned low_bits(int count) { return count >= 32 ? ~0u : (1u << count) - 1; }

// A logical warp: `_Width` lanes that start at a multiple of that. `mask` names those that exist.
template <int _Width> struct Lanes {
    static_assert(_Width >= 1 && _Width <= 32, "a logical warp has 1 to 32 threads");

    static __CUPORT_D int lane() { return __cuport::lane_id() % _Width; }
    static __CUPORT_D int first() { return _Width == 32 ? 0 : __cuport::lane_id() / _Width * _Width; }
    static __CUPORT_D unsigned all() { return _Width == 32 ? ~0u : low_bits(_Width) << first(); }

    template <class _Tp> static __CUPORT_D _Tp read(unsigned mask, const _Tp &value, int source) {
        return shuffle<from_lane>(mask, value, first() + source);
    }

    // The first `by` lanes get their own value.
    template <class _Tp> static __CUPORT_D _Tp below(unsigned mask, const _Tp &value, int by) {
        if constexpr (is_power_of_two(_Width)) return shuffle<from_below>(mask, value, by, _Width);
        else return read(mask, value, lane() < by ? lane() : lane() - by);
    }

    // Each lane gets the total of itself and the later lanes before `end`.
    template <class _Tp, class _Op>
    static __device__ _Tp reduce_until(unsigned mask, _Tp value, _Op &op, int end) {
        int own = lane();
#pragma unroll
        for (int by = 1; by < _Width; by *= 2) {
            _Tp other = read(mask, value, own + by < end ? own + by : own);
            if (own + by < end) value = op(value, other);
        }
        return value;
    }

    // The first lane gets the total of all.
    template <class _Tp, class _Op> static __device__ _Tp reduce(_Tp value, _Op &op) {
        if constexpr (!is_power_of_two(_Width)) {
            return reduce_until(all(), value, op, _Width);
        } else {
            if constexpr (_Width == 32 && IsSum<_Op>::value && std::is_integral<_Tp>::value && sizeof value == 4)
                if constexpr (IsSame<ResultOf<_Op, _Tp, _Tp>, _Tp>::value)
                    if (__cuport_nvidia(80)) return __reduce_add_sync<>(~0u, value);
#pragma unroll
            for (int by = 1; by < _Width; by *= 2) {
                _Tp other = shuffle<from_partner>(all(), value, by);
                value = op(value, other);
            }
            return value;
        }
    }

    // An inclusive scan. The lanes from `end` on only pass values.
    template <class _Tp, class _Op>
    static __device__ _Tp scan(unsigned mask, _Tp value, _Op &op, int end = _Width) {
        int own = lane();
#pragma unroll
        for (int by = 1; by < _Width; by *= 2) {
            _Tp other = below(mask, value, by);
            if (own >= by && own < end) value = op(other, value);
        }
        return value;
    }
};

// A logical warp, as a block of its own.
template <int _Width> struct WarpAsBlock {
    static constexpr int threads = _Width;
    static __CUPORT_D int rank() { return Lanes<_Width>::lane(); }
    static __CUPORT_D unsigned mask() { return Lanes<_Width>::all(); }
    static __CUPORT_D void wait() { __syncwarp<>(mask()); }
};

// A block's threads, in the order of their ranks.
template <int _X, int _Y = 1, int _Z = 1> struct Block {
    static constexpr int threads = _X * _Y * _Z, warps = (threads + 31) / 32;
    typedef Lanes<(threads < 32 ? threads : 32)> Warp;
    template <class _Tp> using Totals = Slots<_Tp, warps>;

    static __CUPORT_D int rank() {
        return threadIdx.x + (_Y > 1 ? threadIdx.y * _X : 0) + (_Z > 1 ? threadIdx.z * _X * _Y : 0);
    }
    static __CUPORT_D int warp() { return warps == 1 ? 0 : unsigned(rank()) / 32; }
    static __CUPORT_D int lane() { return unsigned(rank()) % 32; }
    // The threads of this warp.
    static __CUPORT_D int width() { return threads % 32 == 0 ? 32 : least(threads - 32 * warp(), 32); }
    static __CUPORT_D unsigned mask() { return warps == 1 ? Warp::all() : low_bits(width()); }
    static __CUPORT_D void wait() { __syncthreads(); }

    // The first thread gets the total of the first `count`. A barrier must follow before `totals` is reused.
    template <bool _IsWhole, class _Tp, class _Op>
    static __device__ _Tp reduce(Totals<_Tp> &totals, _Tp value, _Op &op, int count = threads) {
        if constexpr (_IsWhole && (threads % 32 == 0 || warps == 1)) value = Warp::reduce(value, op);
        else value = Warp::reduce_until(mask(), value, op, least(count - 32 * warp(), width()));
        if constexpr (warps > 1) {
            if (lane() == 0) totals[warp()] = value;
            __syncthreads();
            if (rank() == 0) {
#pragma unroll
                for (int other = 1; other < warps; other++)
                    if (_IsWhole || 32 * other < count) value = op(value, totals[other]);
            }
        }
        return value;
    }

    // Gives each of the first `count` threads but the first the total of those before it, and all
    // threads the whole `total`. A barrier must follow before `totals` is reused.
    template <class _Tp, class _Op>
    static __device__ _Tp scan(Totals<_Tp> &totals, _Tp value, _Op &op, _Tp &total, int count = threads) {
        int end = least(count - 32 * warp(), width());
        value = Warp::scan(mask(), value, op, end);
        if (lane() == end - 1) totals[warp()] = value;
        _Tp before = Warp::below(mask(), value, 1);
        __syncthreads();
        _Tp sum = totals[0], earlier = sum;
#pragma unroll
        for (int other = 1; other < warps; other++) {
            if (other == warp()) earlier = sum;
            if (32 * other < count) sum = op(sum, totals[other]);
        }
        if (warp() > 0 && lane() < end) before = lane() == 0 ? earlier : _Tp(op(earlier, before));
        total = sum;
        return before;
    }
};

// `Block`'s scan and reduction, with a slot for each thread. Most devices emulate shuffles, and
// there it is much quicker, also to build, for one lane to go through the slots of its warp.
template <class _Tp, class _Block> struct Scanner {
    typename _Block::template Totals<_Tp> totals;
    Slots<_Tp, _Block::threads> slots;

    template <class _Op> __device__ _Tp scan(_Tp value, _Op &op, _Tp &total, int count = _Block::threads) {
        if (__cuport_nvidia()) return _Block::scan(totals, value, op, total, count);
        int rank = _Block::rank();
        slots[rank] = value;
        __syncthreads();
        if (_Block::lane() == 0 && rank < count) {
            for (int at = rank + 1; at < least(rank + 32, count); at++) {
                _Tp next = op(value, slots[at]);
                slots[at] = value;
                value = next;
            }
            totals[_Block::warp()] = value;
        }
        __syncthreads();
        _Tp sum = totals[0], before = slots[rank];
        for (int other = 1; 32 * other < count; other++) {
            if (other == _Block::warp() && rank < count) before = _Block::lane() == 0 ? sum : _Tp(op(sum, before));
            sum = op(sum, totals[other]);
        }
        total = sum;
        return before;
    }

    template <class _Op> __device__ _Tp reduce(_Tp value, _Op &op, int count) {
        if (__cuport_nvidia()) return _Block::template reduce<false>(totals, value, op, count);
        scan(value, op, value, count);
        return value;
    }
};

// Where a thread's items lie in a tile of `_Items` for each thread of the block `_Block`.
template <class _Block, int _Items> struct Blocked {
    static __CUPORT_D int at(int i) { return _Block::rank() * _Items + i; }
};
template <class _Block, int _Items> struct Striped {
    static __CUPORT_D int at(int i) { return _Block::rank() + i * _Block::threads; }
};
template <class _Block, int _Items> struct WarpStriped {
    static __CUPORT_D int at(int i) { return _Block::warp() * 32 * _Items + _Block::lane() + i * _Block::width(); }
};

// A tile in shared memory, with gaps that spread the items of a warp's threads over the banks.
template <class _Tp, int _Threads, int _Items> struct Tile {
    static constexpr bool has_gaps = _Items > 4 && is_power_of_two(_Items);
    Slots<_Tp, _Threads * _Items + (has_gaps ? _Threads * _Items / 32 : 0)> slots;
    __CUPORT_D _Tp &operator[](unsigned at) { return slots[has_gaps ? at + at / 32 : at]; }
};

// The shared memory of a collective that is given none.
template <class _Storage> __device__ inline _Storage &own_storage() {
    __shared__ _Storage storage;
    return storage;
}

} // namespace __algo
