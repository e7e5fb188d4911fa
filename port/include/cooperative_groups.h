// Cooperative groups: the grid, the block, tiles, and the coalesced lanes of a warp.
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_
#pragma GCC system_header
#ifdef __CUDA__
#include "cuda_runtime.h"
#include "cuport/companions.h"
#include "cuport/grid_barrier.h"

#define __CUPORT_METHOD __device__ __CUPORT_INLINE

namespace __cuport {

// Shuffles a value of any plain type: a number at once, and anything else a word at a time.
#define __CUPORT_ANY_TYPE(name, shuffle)                                                       \
    template <class _Tp>                                                                       \
    __CUPORT_METHOD _Tp name(unsigned mask, _Tp value, int by, int width, std::true_type) {    \
        return _Tp(shuffle<>(mask, +value, by, width));                                        \
    }                                                                                          \
    template <class _Tp>                                                                       \
    __device__ inline _Tp name(unsigned mask, _Tp value, int by, int width, std::false_type) { \
        unsigned words[(sizeof(_Tp) + 3) / 4] = {};                                            \
        __builtin_memcpy(words, &value, sizeof value);                                         \
        for (unsigned i = 0; i < sizeof words / 4; i++)                                        \
            words[i] = shuffle<>(mask, words[i], by, width);                                   \
        __builtin_memcpy(&value, words, sizeof value);                                         \
        return value;                                                                          \
    }
__CUPORT_ANY_TYPE(move_from, __shfl_sync)
__CUPORT_ANY_TYPE(move_up, __shfl_up_sync)
__CUPORT_ANY_TYPE(move_down, __shfl_down_sync)
__CUPORT_ANY_TYPE(move_xor, __shfl_xor_sync)
#undef __CUPORT_ANY_TYPE

// The lanes of the aligned run of `size` that this lane is in.
__CUPORT_METHOD unsigned tile_mask(unsigned size) {
    return size >= 32 ? ~0u : ((1u << size) - 1) << (lane_id() & ~(size - 1));
}

__CUPORT_METHOD unsigned rank_among(unsigned mask) {
    return __popc<>(mask & ((1u << lane_id()) - 1));
}

// Renumbers a set of lanes by their ranks in a mask.
__CUPORT_FUNCTION unsigned by_rank(unsigned lanes, unsigned mask) {
    unsigned ranks = 0;
    for (unsigned bit = 1; mask != 0; mask &= mask - 1, bit <<= 1) {
        if (lanes & mask & -mask) ranks |= bit;
    }
    return ranks;
}

} // namespace __cuport

namespace cooperative_groups {

// Any group within a block.
class thread_group {
public:
    // The group's lanes, or none if it is the whole block.
    unsigned __lanes;

    __CUPORT_METHOD explicit thread_group(unsigned lanes) : __lanes(lanes) {}
    __device__ unsigned long long num_threads() const {
        return __lanes ? __popc<>(__lanes) : blockDim.x * blockDim.y * blockDim.z;
    }
    __CUPORT_METHOD unsigned long long size() const { return num_threads(); }
    __device__ unsigned long long thread_rank() const {
        return __lanes ? __cuport::rank_among(__lanes) : __cuport_thread_rank();
    }
    __device__ void sync() const {
        if (__lanes) __syncwarp<>(__lanes);
        else __syncthreads();
    }
};

class thread_block {
public:
    struct arrival_token {};

    static __CUPORT_METHOD void sync() { __syncthreads(); }
    static __CUPORT_METHOD arrival_token barrier_arrive() { return arrival_token(); }
    static __CUPORT_METHOD void barrier_wait(arrival_token &&) { __syncthreads(); }
    static __CUPORT_METHOD unsigned thread_rank() { return __cuport_thread_rank(); }
    static __CUPORT_METHOD unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static __CUPORT_METHOD unsigned size() { return num_threads(); }
    static __CUPORT_METHOD dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    static __CUPORT_METHOD dim3 thread_index() {
        return dim3(threadIdx.x, threadIdx.y, threadIdx.z);
    }
    static __CUPORT_METHOD dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    static __CUPORT_METHOD dim3 group_dim() { return dim_threads(); }
    __CUPORT_METHOD operator thread_group() const { return thread_group(0); }
};

class grid_group {
public:
    struct arrival_token {};

    static __CUPORT_METHOD bool is_valid() { return __cuport_nvidia(); }
    static __CUPORT_METHOD void sync() {
        if (__cuport_nvidia()) __cuport::sync_grid<>();
        else __cuport_needs_nvidia("OpenCL cannot synchronise a whole grid");
    }
    static __CUPORT_METHOD arrival_token barrier_arrive() { return arrival_token(); }
    static __CUPORT_METHOD void barrier_wait(arrival_token &&) { sync(); }
    static __CUPORT_METHOD dim3 block_index() { return thread_block::group_index(); }
    static __CUPORT_METHOD dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    static __CUPORT_METHOD dim3 group_dim() { return dim_blocks(); }
    static __CUPORT_METHOD dim3 dim_threads() {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }
    static __CUPORT_METHOD dim3 thread_index() {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
    static __CUPORT_METHOD unsigned long long num_blocks() {
        return 1ull * gridDim.x * gridDim.y * gridDim.z;
    }
    static __CUPORT_METHOD unsigned long long num_threads() {
        return num_blocks() * thread_block::size();
    }
    static __CUPORT_METHOD unsigned long long size() { return num_threads(); }
    static __CUPORT_METHOD unsigned long long block_rank() {
        return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static __CUPORT_METHOD unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + __cuport_thread_rank();
    }
};

// Votes and matches, for a class with `__mask()`, and with `__ranks(lanes)` to renumber lanes.
#define __CUPORT_VOTES                                                                     \
    __CUPORT_METHOD void sync() const { __syncwarp<>(__mask()); }                          \
    __CUPORT_METHOD int any(int holds) const { return __any_sync<>(__mask(), holds); }     \
    __CUPORT_METHOD int all(int holds) const { return __all_sync<>(__mask(), holds); }     \
    __CUPORT_METHOD unsigned ballot(int holds) const {                                     \
        return __ranks(__ballot_sync<>(__mask(), holds));                                  \
    }                                                                                      \
    template <class _Tp> __CUPORT_METHOD unsigned match_any(_Tp value) const {             \
        return __ranks(__match_any_sync<>(__mask(), value));                               \
    }                                                                                      \
    template <class _Tp> __CUPORT_METHOD unsigned match_all(_Tp value, int &agree) const { \
        return __ranks(__match_all_sync<>(__mask(), value, &agree));                       \
    }                                                                                      \
    __CUPORT_METHOD unsigned meta_group_rank() const { return __place; }                   \
    __CUPORT_METHOD unsigned meta_group_size() const { return __count; }                   \
    /* Its place among the parts of its parent, and their number. */                       \
    unsigned __place, __count;

class coalesced_group : public thread_group {
public:
    __CUPORT_METHOD coalesced_group(unsigned lanes, unsigned place, unsigned count)
        : thread_group(lanes), __place(place), __count(count) {}
    __CUPORT_METHOD unsigned __mask() const { return __lanes; }
    __CUPORT_METHOD unsigned __ranks(unsigned lanes) const {
        return __cuport::by_rank(lanes, __lanes);
    }
    __CUPORT_VOTES

    __CUPORT_METHOD unsigned num_threads() const { return __popc<>(__lanes); }
    __CUPORT_METHOD unsigned size() const { return num_threads(); }
    __CUPORT_METHOD unsigned thread_rank() const { return __cuport::rank_among(__lanes); }

    template <class _Tp> __device__ _Tp shfl(_Tp value, unsigned rank) const {
        unsigned lane = rank < size() ? __fns<>(__lanes, 0, rank + 1) : __cuport::lane_id();
        return __cuport::move_from(__lanes, value, lane, 32, std::is_arithmetic<_Tp>());
    }
    template <class _Tp> __CUPORT_METHOD _Tp shfl_up(_Tp value, unsigned by) const {
        return shfl(value, thread_rank() - by);
    }
    template <class _Tp> __CUPORT_METHOD _Tp shfl_down(_Tp value, unsigned by) const {
        return shfl(value, thread_rank() + by);
    }
};

template <unsigned _Size, class _Parent = void> class thread_block_tile;

template <unsigned _Size> class thread_block_tile<_Size, void> {
    static_assert(_Size && (_Size & (_Size - 1)) == 0, "a tile's size is a power of two");

public:
    __CUPORT_METHOD thread_block_tile(unsigned place, unsigned count)
        : __place(place), __count(count) {}
    static __CUPORT_METHOD unsigned __mask() {
        if (_Size > 32) __cuport_refuse("OpenCL cannot synchronise a tile of more than 32 threads");
        return __cuport::tile_mask(_Size);
    }
    static __CUPORT_METHOD unsigned __ranks(unsigned lanes) {
        return _Size >= 32 ? lanes : lanes >> (__cuport::lane_id() & ~(_Size - 1));
    }
    __CUPORT_VOTES

    static constexpr __CUPORT_METHOD unsigned num_threads() { return _Size; }
    static constexpr __CUPORT_METHOD unsigned size() { return _Size; }
    static __CUPORT_METHOD unsigned thread_rank() { return __cuport_thread_rank() % _Size; }
    __CUPORT_METHOD operator thread_group() const { return thread_group(__mask()); }

#define __CUPORT_TILE_SHUFFLE(name, move)                                             \
    template <class _Tp> __CUPORT_METHOD _Tp name(_Tp value, unsigned by) const {     \
        return __cuport::move(__mask(), value, by, _Size, std::is_arithmetic<_Tp>()); \
    }
    __CUPORT_TILE_SHUFFLE(shfl, move_from)
    __CUPORT_TILE_SHUFFLE(shfl_up, move_up)
    __CUPORT_TILE_SHUFFLE(shfl_down, move_down)
    __CUPORT_TILE_SHUFFLE(shfl_xor, move_xor)
#undef __CUPORT_TILE_SHUFFLE
};
#undef __CUPORT_VOTES

template <unsigned _Size, class _Parent> class thread_block_tile : public thread_block_tile<_Size> {
public:
    __CUPORT_METHOD thread_block_tile(unsigned place, unsigned count)
        : thread_block_tile<_Size>(place, count) {}
};

// Tiles of more than a warp need this in CUDA. Here it holds nothing.
template <unsigned _Threads = 1024> struct block_tile_memory {};

__CUPORT_METHOD thread_block this_thread_block() { return thread_block(); }
template <unsigned _Threads>
__CUPORT_METHOD thread_block this_thread_block(block_tile_memory<_Threads> &) {
    return thread_block();
}
__CUPORT_METHOD grid_group this_grid() { return grid_group(); }
__CUPORT_METHOD thread_block_tile<1> this_thread() { return thread_block_tile<1>(0, 1); }
__CUPORT_METHOD coalesced_group coalesced_threads() {
    return coalesced_group(__activemask<>(), 0, 1);
}

template <unsigned _Size, class _Parent>
__CUPORT_METHOD thread_block_tile<_Size, _Parent> tiled_partition(const _Parent &parent) {
    return thread_block_tile<_Size, _Parent>(parent.thread_rank() / _Size,
                                             (parent.size() + _Size - 1) / _Size);
}

__CUPORT_FUNCTION coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) {
    unsigned place = parent.thread_rank() / size, left = parent.__lanes, lanes = 0;
    for (unsigned rank = 0; left != 0; left &= left - 1, rank++) {
        if (rank / size == place) lanes |= left & -left;
    }
    return coalesced_group(lanes, place, (parent.size() + size - 1) / size);
}

__CUPORT_FUNCTION thread_group tiled_partition(const thread_group &parent, unsigned size) {
    if (size == 0 || size > 32 || (size & (size - 1)) != 0) __builtin_trap();
    if (parent.__lanes == 0) return thread_group(__cuport::tile_mask(size));
    return tiled_partition<>(coalesced_group(parent.__lanes, 0, 1), size);
}

template <class _Group, class _Label>
__device__ inline coalesced_group labeled_partition(const _Group &parent, _Label label) {
    unsigned lanes = __match_any_sync<>(parent.__mask(), label);
    unsigned leaders = __ballot_sync<>(parent.__mask(), __cuport::rank_among(lanes) == 0);
    return coalesced_group(lanes, __popc<>(leaders & ((lanes & -lanes) - 1)), __popc<>(leaders));
}

template <class _Group>
__device__ inline coalesced_group binary_partition(const _Group &parent, bool holds) {
    unsigned all = __ballot_sync<>(parent.__mask(), true),
             chosen = __ballot_sync<>(parent.__mask(), holds);
    bool split = chosen != 0 && chosen != all;
    return coalesced_group(holds ? chosen : all & ~chosen, split && holds, 1 + split);
}

template <class _Group> __CUPORT_METHOD void sync(const _Group &group) { group.sync(); }
template <class _Group> __CUPORT_METHOD void synchronize(const _Group &group) { group.sync(); }
template <class _Group>
__CUPORT_METHOD auto thread_rank(const _Group &group) -> decltype(group.thread_rank()) {
    return group.thread_rank();
}
template <class _Group>
__CUPORT_METHOD auto group_size(const _Group &group) -> decltype(group.size()) {
    return group.size();
}

template <class _Group, class _Call, class... _Args>
__device__ inline void invoke_one(const _Group &group, _Call &&call, _Args &&...arguments) {
    if (group.thread_rank() == 0) call(static_cast<_Args &&>(arguments)...);
}
template <class _Group, class _Call, class... _Args>
__device__ inline auto invoke_one_broadcast(const _Group &group, _Call &&call, _Args &&...arguments)
    -> typename std::decay<decltype(call(static_cast<_Args &&>(arguments)...))>::type {
    typename std::decay<decltype(call(static_cast<_Args &&>(arguments)...))>::type result{};
    if (group.thread_rank() == 0) result = call(static_cast<_Args &&>(arguments)...);
    return group.shfl(result, 0);
}

} // namespace cooperative_groups

#endif
#endif
