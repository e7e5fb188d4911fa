// BlockReduce and BlockScan.
#pragma once
#pragma GCC system_header
#include "warp.h"

// The storage and the two constructors of a block's collective.
#define __CUPORT_COLLECTIVE(name)                                            \
private:                                                                     \
    TempStorage &shared;                                                     \
                                                                             \
public:                                                                      \
    __CUPORT_D name() : shared(__algo::own_storage<TempStorage>()) {}        \
    __CUPORT_D name(TempStorage &storage) : shared(storage) {}

namespace cub {

enum BlockReduceAlgorithm {
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
    BLOCK_REDUCE_RAKING,
    BLOCK_REDUCE_WARP_REDUCTIONS,
    BLOCK_REDUCE_WARP_REDUCTIONS_NONDETERMINISTIC,
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

template <class _Tp, int _X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int _Y = 1, int _Z = 1, int = 0>
class BlockReduce {
    typedef __algo::Block<_X, _Y, _Z> _Block;

public:
    struct TempStorage {
        typename _Block::template Totals<_Tp> totals;
    };
    __CUPORT_COLLECTIVE(BlockReduce)

    template <class _Op> __CUPORT_D _Tp Reduce(_Tp value, _Op op) {
        return finish(_Block::template reduce<true>(shared.totals, value, op));
    }
    template <class _Op> __CUPORT_D _Tp Reduce(_Tp value, _Op op, int count) {
        return finish(_Block::template reduce<false>(shared.totals, value, op, count));
    }
    template <int _Items, class _Op> __CUPORT_D _Tp Reduce(_Tp (&items)[_Items], _Op op) {
        return Reduce(cub::ThreadReduce(items, op), op);
    }
    __CUPORT_D _Tp Sum(_Tp value) { return Reduce(value, cub::Sum()); }
    __CUPORT_D _Tp Sum(_Tp value, int count) { return Reduce(value, cub::Sum(), count); }
    template <int _Items> __CUPORT_D _Tp Sum(_Tp (&items)[_Items]) { return Reduce(items, cub::Sum()); }

private:
    // Programs reuse the storage with no barrier, and get away with it on a GPU. The checker shows that.
    static __CUPORT_D _Tp finish(_Tp total) {
        if (!__cuport_nvidia())
            if (!__cuport_is_checked()) __syncthreads();
        return total;
    }
};

template <class _Tp, int _X, BlockScanAlgorithm _How = BLOCK_SCAN_RAKING, int _Y = 1, int _Z = 1, int = 0>
class BlockScan {
    typedef __algo::Block<_X, _Y, _Z> _Block;
    // The total of an exclusive scan leaves out its start.
    struct _Start {
        _Tp value;
    };
    template <class _Op, class... _Args>
    using _Takes = decltype(__algo::example<_Op &>()(__algo::example<_Args &>()...));

public:
    struct TempStorage {
        // As in NVIDIA's, only the raking scans take memory for each thread.
        __algo::Choose<_How == BLOCK_SCAN_WARP_SCANS, typename _Block::template Totals<_Tp>,
                       __algo::Scanner<_Tp, _Block>>
            work;
        __algo::Slots<_Tp, 1> start;
    };
    __CUPORT_COLLECTIVE(BlockScan)

    // Each form takes one item or an array. `In` and `Out` declare those, and `...` is their template's.
#define __CUPORT_SCAN(name, is_inclusive, In, Out, ...)                                                    \
    template <__VA_ARGS__ class _Op> __CUPORT_D void name##Scan(In, Out, _Op op, _Tp &total) {             \
        NullType none;                                                                                     \
        total = run<is_inclusive, _Items>(first(in), first(out), op, none);                                \
    }                                                                                                      \
    template <__VA_ARGS__ class _Op> __CUPORT_D void name##Scan(In, Out, _Op op) {                         \
        NullType none;                                                                                     \
        run<is_inclusive, _Items>(first(in), first(out), op, none);                                        \
    }                                                                                                      \
    template <__VA_ARGS__ class _Op> __CUPORT_D void name##Scan(In, Out, _Tp start, _Op op, _Tp &total) {  \
        _Start own{start};                                                                                 \
        total = run<is_inclusive, _Items>(first(in), first(out), op, own);                                 \
    }                                                                                                      \
    template <__VA_ARGS__ class _Op, class = _Takes<_Op, _Tp, _Tp>>                          \
    __CUPORT_D void name##Scan(In, Out, _Tp start, _Op op) {                                               \
        _Start own{start};                                                                                 \
        run<is_inclusive, _Items>(first(in), first(out), op, own);                                         \
    }                                                                                                      \
    template <__VA_ARGS__ class _Op, class _Callback, class = _Takes<_Callback, _Tp>>                           \
    __CUPORT_D void name##Scan(In, Out, _Op op, _Callback &callback) {                                     \
        run<is_inclusive, _Items>(first(in), first(out), op, callback);                                    \
    }                                                                                                      \
    template <__VA_ARGS__ class = void> __CUPORT_D void name##Sum(In, Out, _Tp &total) {                   \
        Sum op;                                                                                            \
        __algo::Choose<is_inclusive, NullType, _Start> start{};                                            \
        total = run<is_inclusive, _Items>(first(in), first(out), op, start);                               \
    }                                                                                                      \
    template <__VA_ARGS__ class = void> __CUPORT_D void name##Sum(In, Out) {                               \
        _Tp total;                                                                                         \
        name##Sum(in, out, total);                                                                         \
    }                                                                                                      \
    template <__VA_ARGS__ class _Callback, class = _Takes<_Callback, _Tp>>                                      \
    __CUPORT_D void name##Sum(In, Out, _Callback &callback) {                                              \
        Sum op;                                                                                            \
        run<is_inclusive, _Items>(first(in), first(out), op, callback);                                    \
    }
    __CUPORT_SCAN(Inclusive, true, _Tp in, _Tp &out, int _Items = 1, )
    __CUPORT_SCAN(Exclusive, false, _Tp in, _Tp &out, int _Items = 1, )
    __CUPORT_SCAN(Inclusive, true, _Tp (&in)[_Items], _Tp (&out)[_Items], int _Items, )
    __CUPORT_SCAN(Exclusive, false, _Tp (&in)[_Items], _Tp (&out)[_Items], int _Items, )
#undef __CUPORT_SCAN

private:
    static __CUPORT_D _Tp *first(_Tp &item) { return &item; }
    template <int _Items> static __CUPORT_D _Tp *first(_Tp (&items)[_Items]) { return items; }

    // `seed` is nothing, a start, or a callback that the first warp asks for one. Returns the total.
    template <bool _IsInclusive, int _Items, class _Op, class _Seed>
    __device__ _Tp run(_Tp *in, _Tp *out, _Op &op, _Seed &seed) {
        constexpr bool is_seeded = !__algo::IsSame<_Seed, NullType>::value;
        _Tp sum = in[0], total = sum;
        __CUPORT_EACH(i, _Items - 1) sum = op(sum, in[i + 1]);
        if constexpr (_How == BLOCK_SCAN_WARP_SCANS) sum = _Block::scan(shared.work, sum, op, total);
        else sum = shared.work.scan(sum, op, total);
        bool is_first = _Block::rank() == 0;
        if constexpr (is_seeded && !__algo::IsSame<_Seed, _Start>::value) {
            if (_Block::warp() == 0) {
                _Tp start = seed(total);
                if (is_first) shared.start[0] = start;
            }
            __syncthreads();
            sum = is_first ? shared.start[0] : _Tp(op(shared.start[0], sum));
        } else {
            if constexpr (is_seeded) sum = is_first ? seed.value : _Tp(op(seed.value, sum));
            // Programs count on the raking scans to be done with their storage when they return.
            if (_How != BLOCK_SCAN_WARP_SCANS || !__cuport_nvidia()) __syncthreads();
        }
        __CUPORT_EACH(i, _Items) {
            _Tp next = !is_seeded && i == 0 && is_first ? in[0] : _Tp(op(sum, in[i]));
            out[i] = _IsInclusive ? next : sum;
            sum = next;
        }
        return total;
    }
};

} // namespace cub
