// Loading, storing and rearranging the items of a block or a warp.
#pragma once
#pragma GCC system_header
#include "block_scan.h"

namespace __algo {

enum Route { direct, striped, vectorized, through_block, through_warp };

// Moves a thread's consecutive items in words of up to 16 bytes, if that is allowed and pays.
template <class _Tp, int _Items> struct Vectors {
    static constexpr int bytes = sizeof(_Tp) * _Items;
    typedef Choose<bytes % 16 == 0, uint4, Choose<bytes % 8 == 0, uint2, unsigned>> _Word;
    template <class _It>
    using Suits = std::integral_constant<bool, std::is_pointer<_It>::value && IsSame<ValueOf<_It>, _Tp>::value &&
                                                   std::is_trivial<_Tp>::value && bytes % 4 == 0>;

    static __CUPORT_D bool fit(const _Tp *at) { return __cuport_nvidia() ? size_t(at) % sizeof(_Word) == 0 : false; }
    static __device__ void load(const _Tp *from, _Tp (&items)[_Items]) {
        _Word words[bytes / sizeof(_Word)];
        __CUPORT_EACH(i, int(bytes / sizeof(_Word))) words[i] = ((const _Word *)from)[i];
        __builtin_memcpy(items, words, bytes);
    }
    static __device__ void store(_Tp *to, _Tp (&items)[_Items]) {
        _Word words[bytes / sizeof(_Word)];
        __builtin_memcpy(words, items, bytes);
        __CUPORT_EACH(i, int(bytes / sizeof(_Word))) ((_Word *)to)[i] = words[i];
    }
};

// BlockLoad, BlockStore and their likes for a warp. `_Across` is the order in which a transpose
// touches global memory.
template <class _Tp, class _Block, int _Items, Route _How, class _Across> class Mover {
    static constexpr bool transposes = _How >= through_block && _Items > 1;
    typedef Choose<_How == striped, Striped<_Block, _Items>, Blocked<_Block, _Items>> _Own;
    typedef Vectors<_Tp, _Items> _Vectors;

    static __CUPORT_D void wait() {
        if constexpr (_How == through_warp) __syncwarp<>(_Block::mask());
        else __syncthreads();
    }

public:
    struct TempStorage {
        Choose<transposes, Tile<_Tp, _Block::threads, _Items>, Nothing> tile;
    };

    template <bool _IsWhole, class _It>
    static __device__ void load(TempStorage &shared, _It from, _Tp (&items)[_Items], int count = 0) {
        if constexpr (_IsWhole && _How == vectorized && _Vectors::template Suits<_It>::value)
            if (_Vectors::fit(from)) return _Vectors::load(from + _Own::at(0), items);
        if constexpr (transposes) {
            _Tp loaded[_Items];
            __CUPORT_EACH(i, _Items) if (_IsWhole || _Across::at(i) < count) loaded[i] = from[_Across::at(i)];
            __CUPORT_EACH(i, _Items) if (_IsWhole || _Across::at(i) < count) shared.tile[_Across::at(i)] = loaded[i];
            wait();
            __CUPORT_EACH(i, _Items) if (_IsWhole || _Own::at(i) < count) items[i] = shared.tile[_Own::at(i)];
        } else {
            __CUPORT_EACH(i, _Items) if (_IsWhole || _Own::at(i) < count) items[i] = from[_Own::at(i)];
        }
    }

    template <bool _IsWhole, class _It>
    static __device__ void store(TempStorage &shared, _It to, _Tp (&items)[_Items], int count = 0) {
        if constexpr (_IsWhole && _How == vectorized && _Vectors::template Suits<_It>::value)
            if (_Vectors::fit(to)) return _Vectors::store(to + _Own::at(0), items);
        if constexpr (transposes) {
            __CUPORT_EACH(i, _Items) shared.tile[_Own::at(i)] = items[i];
            wait();
            __CUPORT_EACH(i, _Items)
            if (_IsWhole || _Across::at(i) < count) to[_Across::at(i)] = shared.tile[_Across::at(i)];
        } else {
            __CUPORT_EACH(i, _Items) if (_IsWhole || _Own::at(i) < count) to[_Own::at(i)] = items[i];
        }
    }
};

// The sliced transposes promise to need little shared memory, so they go direct.
template <class _Tp, class _Block, int _Items, int _How>
using BlockMover = Mover<_Tp, _Block, _Items, _How <= through_warp ? Route(_How) : direct,
                         Choose<_How == through_warp, WarpStriped<_Block, _Items>, Striped<_Block, _Items>>>;
template <class _Tp, int _Width, int _Items, int _How>
using WarpMover = Mover<_Tp, WarpAsBlock<_Width>, _Items, _How == through_block ? through_warp : Route(_How),
                        Striped<WarpAsBlock<_Width>, _Items>>;

} // namespace __algo

namespace cub {

// `place` is where item `i` of thread `rank` lies, and `...` starts the template's parameters.
#define __CUPORT_DIRECT(name, place, ...)                                                                    \
    template <__VA_ARGS__ class _Tp, int _Items, class _It>                                                  \
    __device__ inline void LoadDirect##name(int rank, _It from, _Tp (&items)[_Items]) {                      \
        __CUPORT_EACH(i, _Items) items[i] = from[place];                                                     \
    }                                                                                                        \
    template <__VA_ARGS__ class _Tp, int _Items, class _It>                                                  \
    __device__ inline void LoadDirect##name(int rank, _It from, _Tp (&items)[_Items], int count) {           \
        __CUPORT_EACH(i, _Items) if (place < count) items[i] = from[place];                                  \
    }                                                                                                        \
    template <__VA_ARGS__ class _Tp, class _Up, int _Items, class _It>                                       \
    __device__ inline void LoadDirect##name(int rank, _It from, _Tp (&items)[_Items], int count, _Up rest) { \
        __CUPORT_EACH(i, _Items) items[i] = place < count ? _Tp(from[place]) : _Tp(rest);                    \
    }                                                                                                        \
    template <__VA_ARGS__ class _Tp, int _Items, class _It>                                                  \
    __device__ inline void StoreDirect##name(int rank, _It to, _Tp (&items)[_Items]) {                       \
        __CUPORT_EACH(i, _Items) to[place] = items[i];                                                       \
    }                                                                                                        \
    template <__VA_ARGS__ class _Tp, int _Items, class _It>                                                  \
    __device__ inline void StoreDirect##name(int rank, _It to, _Tp (&items)[_Items], int count) {            \
        __CUPORT_EACH(i, _Items) if (place < count) to[place] = items[i];                                    \
    }
__CUPORT_DIRECT(Blocked, rank * _Items + i, )
__CUPORT_DIRECT(BlockedVectorized, rank * _Items + i, )
__CUPORT_DIRECT(Striped, rank + i * _Threads, int _Threads, )
__CUPORT_DIRECT(WarpStriped, (rank & ~31) * _Items + (rank & 31) + i * 32, )
#undef __CUPORT_DIRECT

// These are in the order of `Route`.
#define __CUPORT_ROUTES(kind) kind##_DIRECT, kind##_STRIPED, kind##_VECTORIZE, kind##_TRANSPOSE
enum BlockLoadAlgorithm { __CUPORT_ROUTES(BLOCK_LOAD), BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED };
enum BlockStoreAlgorithm {
    __CUPORT_ROUTES(BLOCK_STORE),
    BLOCK_STORE_WARP_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};
enum WarpLoadAlgorithm { __CUPORT_ROUTES(WARP_LOAD) };
enum WarpStoreAlgorithm { __CUPORT_ROUTES(WARP_STORE) };
#undef __CUPORT_ROUTES

#define __CUPORT_LOADS(name, ...)                                                                       \
    class name {                                                                                        \
        typedef __VA_ARGS__ _Mover;                                                                     \
                                                                                                        \
    public:                                                                                             \
        typedef typename _Mover::TempStorage TempStorage;                                               \
        __CUPORT_COLLECTIVE(name)                                                                       \
        template <class _It> __CUPORT_D void Load(_It from, _Tp (&items)[_Items]) {                     \
            _Mover::template load<true>(shared, from, items);                                           \
        }                                                                                               \
        template <class _It> __CUPORT_D void Load(_It from, _Tp (&items)[_Items], int count) {          \
            _Mover::template load<false>(shared, from, items, count);                                   \
        }                                                                                               \
        template <class _It, class _Up> __device__ void Load(_It from, _Tp (&items)[_Items], int count, _Up rest) { \
            __CUPORT_EACH(i, _Items) items[i] = rest;                                                   \
            Load(from, items, count);                                                                   \
        }                                                                                               \
    };
#define __CUPORT_STORES(name, ...)                                                                      \
    class name {                                                                                        \
        typedef __VA_ARGS__ _Mover;                                                                     \
                                                                                                        \
    public:                                                                                             \
        typedef typename _Mover::TempStorage TempStorage;                                               \
        __CUPORT_COLLECTIVE(name)                                                                       \
        template <class _It> __CUPORT_D void Store(_It to, _Tp (&items)[_Items]) {                      \
            _Mover::template store<true>(shared, to, items);                                            \
        }                                                                                               \
        template <class _It> __CUPORT_D void Store(_It to, _Tp (&items)[_Items], int count) {           \
            _Mover::template store<false>(shared, to, items, count);                                    \
        }                                                                                               \
    };
template <class _Tp, int _X, int _Items, BlockLoadAlgorithm _How = BLOCK_LOAD_DIRECT, int _Y = 1, int _Z = 1, int = 0>
__CUPORT_LOADS(BlockLoad, __algo::BlockMover<_Tp, __algo::Block<_X, _Y, _Z>, _Items, _How>)
template <class _Tp, int _X, int _Items, BlockStoreAlgorithm _How = BLOCK_STORE_DIRECT, int _Y = 1, int _Z = 1, int = 0>
__CUPORT_STORES(BlockStore, __algo::BlockMover<_Tp, __algo::Block<_X, _Y, _Z>, _Items, _How>)
template <class _Tp, int _Items, WarpLoadAlgorithm _How = WARP_LOAD_DIRECT, int _Width = 32, int = 0>
__CUPORT_LOADS(WarpLoad, __algo::WarpMover<_Tp, _Width, _Items, _How>)
template <class _Tp, int _Items, WarpStoreAlgorithm _How = WARP_STORE_DIRECT, int _Width = 32, int = 0>
__CUPORT_STORES(WarpStore, __algo::WarpMover<_Tp, _Width, _Items, _How>)
#undef __CUPORT_STORES
#undef __CUPORT_LOADS

// From one arrangement to another, in two arrays or in one.
#define __CUPORT_EXCHANGE(name, From, To, wait)                                                    \
    template <class _Up> __device__ void name(const _Tp (&in)[_Items], _Up (&out)[_Items]) {       \
        __CUPORT_EACH(i, _Items) shared.tile[__algo::From<_Block, _Items>::at(i)] = in[i];         \
        wait;                                                                                      \
        __CUPORT_EACH(i, _Items) out[i] = shared.tile[__algo::To<_Block, _Items>::at(i)];          \
    }                                                                                              \
    __CUPORT_D void name(_Tp (&items)[_Items]) { name(items, items); }
#define __CUPORT_SCATTER(name, To, is_kept, wait)                                                  \
    template <class _Up, class _Int>                                                               \
    __device__ void name(const _Tp (&in)[_Items], _Up (&out)[_Items], _Int (&ranks)[_Items]) {     \
        __CUPORT_EACH(i, _Items) if (is_kept) shared.tile[ranks[i]] = in[i];                       \
        wait;                                                                                      \
        __CUPORT_EACH(i, _Items) out[i] = shared.tile[__algo::To<_Block, _Items>::at(i)];          \
    }                                                                                              \
    template <class _Int> __CUPORT_D void name(_Tp (&items)[_Items], _Int (&ranks)[_Items]) {      \
        name(items, items, ranks);                                                                 \
    }

template <class _Tp, int _X, int _Items, bool = false, int _Y = 1, int _Z = 1, int = 0> class BlockExchange {
    typedef __algo::Block<_X, _Y, _Z> _Block;

public:
    struct TempStorage {
        __algo::Tile<_Tp, _Block::threads, _Items> tile;
    };
    __CUPORT_COLLECTIVE(BlockExchange)
    __CUPORT_EXCHANGE(StripedToBlocked, Striped, Blocked, __syncthreads())
    __CUPORT_EXCHANGE(BlockedToStriped, Blocked, Striped, __syncthreads())
    __CUPORT_EXCHANGE(WarpStripedToBlocked, WarpStriped, Blocked, __syncwarp<>(_Block::mask()))
    __CUPORT_EXCHANGE(BlockedToWarpStriped, Blocked, WarpStriped, __syncwarp<>(_Block::mask()))
    __CUPORT_SCATTER(ScatterToBlocked, Blocked, true, __syncthreads())
    __CUPORT_SCATTER(ScatterToStriped, Striped, true, __syncthreads())
    __CUPORT_SCATTER(ScatterToStripedGuarded, Striped, ranks[i] >= 0, __syncthreads())

    template <class _Up, class _Int, class _Flag>
    __device__ void ScatterToStripedFlagged(const _Tp (&in)[_Items], _Up (&out)[_Items], _Int (&ranks)[_Items],
                                            _Flag (&is_valid)[_Items]) {
        int kept[_Items];
        __CUPORT_EACH(i, _Items) kept[i] = is_valid[i] ? int(ranks[i]) : -1;
        ScatterToStripedGuarded(in, out, kept);
    }
    template <class _Int, class _Flag>
    __CUPORT_D void ScatterToStripedFlagged(_Tp (&items)[_Items], _Int (&ranks)[_Items], _Flag (&is_valid)[_Items]) {
        ScatterToStripedFlagged(items, items, ranks, is_valid);
    }
};

template <class _Tp, int _Items, int _Width = 32, int = 0> class WarpExchange {
    typedef __algo::WarpAsBlock<_Width> _Block;

public:
    struct TempStorage {
        __algo::Tile<_Tp, _Width, _Items> tile;
    };
    __CUPORT_COLLECTIVE(WarpExchange)
    __CUPORT_EXCHANGE(StripedToBlocked, Striped, Blocked, __syncwarp<>(_Block::mask()))
    __CUPORT_EXCHANGE(BlockedToStriped, Blocked, Striped, __syncwarp<>(_Block::mask()))
    __CUPORT_SCATTER(ScatterToStriped, Striped, true, __syncwarp<>(_Block::mask()))
};
#undef __CUPORT_SCATTER
#undef __CUPORT_EXCHANGE

} // namespace cub
