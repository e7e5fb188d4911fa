// CUB's functions of one thread, and its collectives of a warp. None of them needs its storage.
#pragma once
#pragma GCC system_header
#include "../algo/collectives.h"
#include "types.h"

namespace cub {

__CUPORT_D unsigned LaneId() { return __cuport::lane_id(); }
__CUPORT_D unsigned WarpId() { return __cuport_thread_rank() / 32; }
__CUPORT_D unsigned LaneMaskLt() { return (1u << LaneId()) - 1; }
__CUPORT_D unsigned LaneMaskLe() { return (2u << LaneId()) - 1; }
__CUPORT_D unsigned LaneMaskGt() { return ~LaneMaskLe(); }
__CUPORT_D unsigned LaneMaskGe() { return ~LaneMaskLt(); }
__CUPORT_D void CTA_SYNC() { __syncthreads(); }
__CUPORT_D void WARP_SYNC(unsigned mask) { __syncwarp<>(mask); }
__CUPORT_D int RowMajorTid(int x, int y, int z) {
    return threadIdx.x + (y > 1 ? threadIdx.y * x : 0) + (z > 1 ? threadIdx.z * x * y : 0);
}
template <int _Width, int = 0> __CUPORT_HD unsigned WarpMask(unsigned warp) {
    return __algo::low_bits(_Width) << (__algo::is_power_of_two(_Width) && _Width < 32 ? warp * _Width : 0);
}
template <class _Bits> __CUPORT_D unsigned BFE(_Bits bits, unsigned start, unsigned count) {
    return unsigned(bits >> start) & __algo::low_bits(count);
}

template <int _Width, class _Tp> __CUPORT_D _Tp ShuffleIndex(_Tp value, int source, unsigned mask) {
    return __algo::shuffle<__algo::from_lane>(mask, value, source, _Width);
}
template <int _Width, class _Tp> __CUPORT_D _Tp ShuffleUp(_Tp value, int by, int first, unsigned mask) {
    int lane = LaneId() % _Width;
    return ShuffleIndex<_Width>(value, lane - by >= first % _Width ? lane - by : lane, mask);
}
template <int _Width, class _Tp> __CUPORT_D _Tp ShuffleDown(_Tp value, int by, int last, unsigned mask) {
    int lane = LaneId() % _Width;
    return ShuffleIndex<_Width>(value, lane + by <= last % _Width ? lane + by : lane, mask);
}

template <CacheLoadModifier _How, class _It> __CUPORT_D __algo::ValueOf<_It> ThreadLoad(_It from) {
    if constexpr (std::is_pointer<_It>::value && (_How == LOAD_CG || _How == LOAD_CV || _How == LOAD_VOLATILE))
        return __cuport::load_volatile((const __algo::ValueOf<_It> *)from, std::is_scalar<__algo::ValueOf<_It>>());
    else return *from;
}
template <CacheStoreModifier _How, class _It, class _Tp> __CUPORT_D void ThreadStore(_It to, _Tp value) {
    if constexpr (std::is_pointer<_It>::value && (_How == STORE_CG || _How == STORE_WT || _How == STORE_VOLATILE))
        __cuport::store_volatile((__algo::ValueOf<_It> *)to, __algo::ValueOf<_It>(value),
                                 std::is_scalar<__algo::ValueOf<_It>>());
    else *to = value;
}

template <class _Tp, int _Items, class _Op>
__device__ inline __algo::Plain<_Tp> ThreadReduce(_Tp (&items)[_Items], _Op op) {
    __algo::Plain<_Tp> total = items[0];
    __CUPORT_EACH(i, _Items - 1) total = op(total, items[i + 1]);
    return total;
}

template <class _Tp, int _Width = 32, int = 0> class WarpReduce {
    typedef __algo::Lanes<_Width> _Lanes;

public:
    struct TempStorage {};
    __CUPORT_D WarpReduce(TempStorage &) {}

    template <class _Op> __CUPORT_D _Tp Reduce(_Tp value, _Op op) { return _Lanes::reduce(value, op); }
    template <class _Op> __CUPORT_D _Tp Reduce(_Tp value, _Op op, int count) {
        return _Lanes::reduce_until(_Lanes::all(), value, op, __algo::least(count, _Width));
    }
    template <class _Op, int _Items> __CUPORT_D _Tp Reduce(const _Tp (&items)[_Items], _Op op) {
        return Reduce(cub::ThreadReduce(items, op), op);
    }

#define __CUPORT_NAMED(name)                                                              \
    __CUPORT_D _Tp name(_Tp value) { return Reduce(value, cub::name()); }                 \
    __CUPORT_D _Tp name(_Tp value, int count) { return Reduce(value, cub::name(), count); } \
    template <int _Items> __CUPORT_D _Tp name(const _Tp (&items)[_Items]) { return Reduce(items, cub::name()); }
    __CUPORT_NAMED(Sum)
    __CUPORT_NAMED(Max)
    __CUPORT_NAMED(Min)
#undef __CUPORT_NAMED

    template <class _Op, class _Flag> __CUPORT_D _Tp HeadSegmentedReduce(_Tp value, _Flag is_head, _Op op) {
        return in_segments(value, flags(is_head) >> 1, op);
    }
    template <class _Op, class _Flag> __CUPORT_D _Tp TailSegmentedReduce(_Tp value, _Flag is_tail, _Op op) {
        return in_segments(value, flags(is_tail), op);
    }
    template <class _Flag> __CUPORT_D _Tp HeadSegmentedSum(_Tp value, _Flag is_head) {
        return HeadSegmentedReduce(value, is_head, cub::Sum());
    }
    template <class _Flag> __CUPORT_D _Tp TailSegmentedSum(_Tp value, _Flag is_tail) {
        return TailSegmentedReduce(value, is_tail, cub::Sum());
    }

private:
    static __CUPORT_D unsigned flags(bool flag) { return __ballot_sync<>(_Lanes::all(), flag) >> _Lanes::first(); }

    template <class _Op> static __device__ _Tp in_segments(_Tp value, unsigned tails, _Op &op) {
        int lane = _Lanes::lane(), left = __ffs<>((tails | 1u << (_Width - 1)) >> lane);
        return _Lanes::reduce_until(_Lanes::all(), value, op, lane + left);
    }
};

template <class _Tp, int _Width = 32, int = 0> class WarpScan {
    typedef __algo::Lanes<_Width> _Lanes;

public:
    struct TempStorage {};
    __CUPORT_D WarpScan(TempStorage &) {}

    __CUPORT_D _Tp Broadcast(_Tp value, unsigned source) { return _Lanes::read(_Lanes::all(), value, source); }

    template <class _Op> __CUPORT_D void InclusiveScan(_Tp value, _Tp &out, _Op op) {
        out = _Lanes::scan(_Lanes::all(), value, op);
    }
    template <class _Op> __CUPORT_D void InclusiveScan(_Tp value, _Tp &out, _Op op, _Tp &total) {
        InclusiveScan(value, out, op);
        total = Broadcast(out, _Width - 1);
    }
    template <class _Op> __CUPORT_D void InclusiveScan(_Tp value, _Tp &out, _Tp start, _Op op) {
        InclusiveScan(value, value, op);
        out = op(start, value);
    }
    template <class _Op> __CUPORT_D void InclusiveScan(_Tp value, _Tp &out, _Tp start, _Op op, _Tp &total) {
        InclusiveScan(value, value, op, total);
        out = op(start, value);
    }

    template <class _Op> __CUPORT_D void ExclusiveScan(_Tp value, _Tp &out, _Op op) { Scan(value, value, out, op); }
    template <class _Op> __CUPORT_D void ExclusiveScan(_Tp value, _Tp &out, _Op op, _Tp &total) {
        Scan(value, value, out, op);
        total = Broadcast(value, _Width - 1);
    }
    template <class _Op> __CUPORT_D void ExclusiveScan(_Tp value, _Tp &out, _Tp start, _Op op) {
        Scan(value, value, out, start, op);
    }
    template <class _Op> __CUPORT_D void ExclusiveScan(_Tp value, _Tp &out, _Tp start, _Op op, _Tp &total) {
        ExclusiveScan(value, value, op, total);
        out = _Lanes::lane() == 0 ? start : _Tp(op(start, value));
    }

    template <class _Op> __CUPORT_D void Scan(_Tp value, _Tp &inclusive, _Tp &exclusive, _Op op) {
        InclusiveScan(value, inclusive, op);
        exclusive = _Lanes::below(_Lanes::all(), inclusive, 1);
    }
    template <class _Op> __CUPORT_D void Scan(_Tp value, _Tp &inclusive, _Tp &exclusive, _Tp start, _Op op) {
        InclusiveScan(value, inclusive, start, op);
        _Tp below = _Lanes::below(_Lanes::all(), inclusive, 1);
        exclusive = _Lanes::lane() == 0 ? start : below;
    }

    __CUPORT_D void InclusiveSum(_Tp value, _Tp &out) { InclusiveScan(value, out, Sum()); }
    __CUPORT_D void InclusiveSum(_Tp value, _Tp &out, _Tp &total) { InclusiveScan(value, out, Sum(), total); }
    __CUPORT_D void ExclusiveSum(_Tp value, _Tp &out) { ExclusiveScan(value, out, _Tp{}, Sum()); }
    __CUPORT_D void ExclusiveSum(_Tp value, _Tp &out, _Tp &total) { ExclusiveScan(value, out, _Tp{}, Sum(), total); }
};

} // namespace cub
