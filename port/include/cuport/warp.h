// Shuffles, votes, matches and reductions within a warp.
//
// The portable collectives see every lane that arrives, so each result is cut down to the mask.
#pragma once
#pragma GCC system_header
#include "base.h"
#include "threads.h"

__CUPORT_WRAPPER unsigned __activemask() {
    if (!__cuport_nvidia()) return __cuport_ballot(true);
    unsigned lanes;
    asm volatile("/*native*/ activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}

namespace __cuport {

__device__ __CUPORT_INLINE unsigned lane_id() { return __cuport_thread_rank() % 32; }

// The mask for the forms from before CUDA 9. Only NVIDIA's instructions and the check need one.
__device__ __CUPORT_INLINE unsigned implied_mask() {
    if (__cuport_nvidia()) return __activemask();
    if (__cuport_is_checked()) return __activemask();
    return __cuport_checks_masks() ? __activemask() : ~0u;
}

// Whether a lane of the mask is absent because it went without this one in another branch. One
// that has left the kernel, or skips the call, is harmless.
__device__ inline bool was_missed(unsigned mask) {
    unsigned rank = __cuport_thread_rank(), lane = rank % 32, named = 0;
    unsigned threads = blockDim.x * blockDim.y * blockDim.z, absent = mask & ~__cuport_ballot(true);
    for (unsigned left = absent; left != 0; left &= left - 1) {
        unsigned other = rank - lane + __cuport_trailing_zeros_u32(left);
        if (other < threads) named |= *__cuport_missed_lanes(other);
    }
    *__cuport_missed_lanes(rank) = absent;
    __cuport_sync_warp();
    return named >> lane & 1;
}

__device__ __CUPORT_INLINE void expect_lanes(unsigned mask) {
    if (__cuport_is_checked()) __cuport_state_mask(mask, lane_id());
    if (__cuport_checks_masks())
        if (was_missed(mask))
            __cuport_fail("the lanes of a warp meet from different branches, which only NVIDIA's GPUs "
                          "allow; move the warp function out of the branches");
}

__device__ inline unsigned warp_ballot(unsigned mask, bool holds) {
    if (!__cuport_nvidia()) return __cuport_ballot(holds) & mask;
    unsigned lanes;
    asm volatile(
        "/*native*/ { .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
        : "=r"(lanes)
        : "r"(unsigned(holds)), "r"(mask));
    return lanes;
}

// `source` is the lane to read, given `lane`, the first and last lanes of its segment, and `by`.
#define __CUPORT_SHUFFLE(name, mode, clamp, shifts, source)                                  \
    __device__ inline unsigned name(unsigned mask, unsigned value, unsigned by, int width) { \
        if (__cuport_nvidia()) {                                                             \
            unsigned got;                                                                    \
            asm volatile("/*native*/ shfl.sync." mode ".b32 %0, %1, %2, %3, %4;"             \
                         : "=r"(got)                                                         \
                         : "r"(value), "r"(by), "r"((32 - width) << 8 | clamp), "r"(mask));  \
            return got;                                                                      \
        }                                                                                    \
        unsigned lane = lane_id(), segment = (32 - width) & 31;                              \
        by &= 31;                                                                            \
        if (__cuport_is_checked()) __cuport_state_mask(mask, (source) + shifts * 32);        \
        return __cuport_shuffle(value, source);                                              \
    }
#define __CUPORT_FIRST_LANE (lane & segment)
#define __CUPORT_LAST_LANE (lane | (segment ^ 31))
__CUPORT_SHUFFLE(shuffle_from, "idx", 31, 0, __CUPORT_FIRST_LANE | (by & ~segment))
__CUPORT_SHUFFLE(shuffle_up, "up", 0, 1, lane >= __CUPORT_FIRST_LANE + by ? lane - by : lane)
__CUPORT_SHUFFLE(shuffle_down, "down", 31, 1, lane + by <= __CUPORT_LAST_LANE ? lane + by : lane)
__CUPORT_SHUFFLE(shuffle_xor, "bfly", 31, 0, (lane ^ by) <= __CUPORT_LAST_LANE ? lane ^ by : lane)
#undef __CUPORT_LAST_LANE
#undef __CUPORT_FIRST_LANE
#undef __CUPORT_SHUFFLE

// The lanes of the mask that hold the same value. It takes one round for each distinct value.
__device__ inline unsigned warp_match(unsigned mask, unsigned value) {
    unsigned same = 0;
    if (__cuport_nvidia()) {
        asm volatile("/*native*/ match.any.sync.b32 %0, %1, %2;"
                     : "=r"(same)
                     : "r"(value), "r"(mask));
        return same;
    }
    unsigned left = __cuport_ballot(true);
    while (left != 0) {
        bool equal = value == __cuport_shuffle(value, __cuport_trailing_zeros_u32(left));
        unsigned group = __cuport_ballot(equal);
        if (equal) same = group;
        left &= ~group;
    }
    return same & mask;
}
__device__ inline unsigned warp_match(unsigned mask, u64 value) {
    unsigned low = warp_match(mask, unsigned(value));
    return low & warp_match(mask, unsigned(value >> 32));
}

} // namespace __cuport

__CUPORT_WRAPPER void __syncwarp(unsigned mask = ~0u) {
    __cuport::expect_lanes(mask);
    if (__cuport_nvidia()) asm volatile("/*native*/ bar.warp.sync %0;" ::"r"(mask) : "memory");
    else __cuport_sync_warp();
}

__CUPORT_WRAPPER unsigned __ballot_sync(unsigned mask, int holds) {
    __cuport::expect_lanes(mask);
    return __cuport::warp_ballot(mask, holds != 0);
}
__CUPORT_WRAPPER int __any_sync(unsigned mask, int holds) {
    return __ballot_sync<>(mask, holds) != 0;
}
__CUPORT_WRAPPER int __all_sync(unsigned mask, int holds) {
    return __ballot_sync<>(mask, !holds) == 0;
}
__CUPORT_FUNCTION int __uni_sync(unsigned mask, int holds) {
    int some = __any_sync(mask, holds);
    return some == __all_sync(mask, holds);
}
__CUPORT_WRAPPER unsigned __ballot(int holds) {
    return __ballot_sync(__cuport::implied_mask(), holds);
}
__CUPORT_WRAPPER int __any(int holds) { return __any_sync(__cuport::implied_mask(), holds); }
__CUPORT_WRAPPER int __all(int holds) { return __all_sync(__cuport::implied_mask(), holds); }

// Both forms of the four shuffles, for a type whose bits are of the type `Bits`. `pack` and
// `unpack` convert to those and back.
#define __CUPORT_SHUFFLE(name, function, By, T, Bits, pack, unpack)                 \
    __CUPORT_WRAPPER T name##_sync(unsigned mask, T value, By by, int width = 32) { \
        __cuport::expect_lanes(mask);                                               \
        return unpack(__cuport::function(mask, Bits(pack(value)), by, width));      \
    }                                                                               \
    __CUPORT_WRAPPER T name(T value, By by, int width = 32) {                       \
        return name##_sync<>(__cuport::implied_mask(), value, by, width);           \
    }
#define __CUPORT_SHUFFLES(...)                                         \
    __CUPORT_SHUFFLE(__shfl, shuffle_from, int, __VA_ARGS__)           \
    __CUPORT_SHUFFLE(__shfl_up, shuffle_up, unsigned, __VA_ARGS__)     \
    __CUPORT_SHUFFLE(__shfl_down, shuffle_down, unsigned, __VA_ARGS__) \
    __CUPORT_SHUFFLE(__shfl_xor, shuffle_xor, int, __VA_ARGS__)

#define __CUPORT_TWO_WORDS(name)                                                   \
    __device__ inline u64 name(unsigned mask, u64 value, unsigned by, int width) { \
        u64 low = name(mask, unsigned(value), by, width);                          \
        u64 high = name(mask, unsigned(value >> 32), by, width);                   \
        return high << 32 | low;                                                   \
    }
namespace __cuport {
__CUPORT_TWO_WORDS(shuffle_from)
__CUPORT_TWO_WORDS(shuffle_up)
__CUPORT_TWO_WORDS(shuffle_down)
__CUPORT_TWO_WORDS(shuffle_xor)
} // namespace __cuport
#undef __CUPORT_TWO_WORDS

#define __CUPORT_WARP_TYPE(T, Bits, pack, unpack)                                     \
    __CUPORT_SHUFFLES(T, Bits, pack, unpack)                                          \
    __CUPORT_WRAPPER unsigned __match_any_sync(unsigned mask, T value) {              \
        __cuport::expect_lanes(mask);                                                 \
        return __cuport::warp_match(mask, Bits(pack(value)));                         \
    }                                                                                 \
    __CUPORT_FUNCTION unsigned __match_all_sync(unsigned mask, T value, int *agree) { \
        unsigned same = __match_any_sync<>(mask, value);                              \
        bool all = same == __cuport::warp_ballot(mask, true);                         \
        *agree = all;                                                                 \
        return all ? mask : 0;                                                        \
    }
__CUPORT_WARP_TYPE(int, unsigned, , )
__CUPORT_WARP_TYPE(unsigned, unsigned, , )
__CUPORT_WARP_TYPE(long, __cuport::u64, , )
__CUPORT_WARP_TYPE(unsigned long, __cuport::u64, , )
__CUPORT_WARP_TYPE(long long, __cuport::u64, , )
__CUPORT_WARP_TYPE(unsigned long long, __cuport::u64, , )
__CUPORT_WARP_TYPE(float, unsigned, __cuport_bitcast_u32, __cuport_bitcast_f32)
__CUPORT_WARP_TYPE(double, __cuport::u64, __cuport_bitcast_u64, __cuport_bitcast_f64)
#undef __CUPORT_WARP_TYPE

// A whole warp halves its way to the result, and any other set of lanes reads each member in turn.
#define __CUPORT_REDUCE(op, T, ptx, start, combined)                                             \
    __CUPORT_FUNCTION T __reduce_##op##_sync(unsigned mask, T value) {                           \
        if (__cuport_nvidia(80)) {                                                               \
            T got;                                                                               \
            asm volatile("/*native*/ redux.sync." #op "." #ptx " %0, %1, %2;"                    \
                         : "=r"(got)                                                             \
                         : "r"(value), "r"(mask));                                               \
            return got;                                                                          \
        }                                                                                        \
        unsigned left = __ballot_sync<>(mask, true);                                             \
        bool whole = left == ~0u;                                                                \
        T total = whole ? value : start;                                                         \
        if (whole) left = 1 << 1 | 1 << 2 | 1 << 4 | 1 << 8 | 1 << 16;                           \
        for (; left != 0; left &= left - 1) {                                                    \
            unsigned at = __cuport_trailing_zeros_u32(left);                                     \
            unsigned source = whole ? __cuport::lane_id() ^ at : at;                             \
            T other = __cuport::shuffle_from(mask, unsigned(whole ? total : value), source, 32); \
            total = combined;                                                                    \
        }                                                                                        \
        return total;                                                                            \
    }
__CUPORT_REDUCE(add, int, s32, 0, unsigned(total) + other)
__CUPORT_REDUCE(add, unsigned, u32, 0, total + other)
__CUPORT_REDUCE(min, int, s32, value, __cuport_min_i32(total, other))
__CUPORT_REDUCE(min, unsigned, u32, value, __cuport_min_u32(total, other))
__CUPORT_REDUCE(max, int, s32, value, __cuport_max_i32(total, other))
__CUPORT_REDUCE(max, unsigned, u32, value, __cuport_max_u32(total, other))
__CUPORT_REDUCE(and, unsigned, b32, value, total &other)
__CUPORT_REDUCE(or, unsigned, b32, 0, total | other)
__CUPORT_REDUCE(xor, unsigned, b32, 0, total ^ other)
#undef __CUPORT_REDUCE
