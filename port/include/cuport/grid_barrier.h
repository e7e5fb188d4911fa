// A barrier of the whole grid, for NVIDIA's GPUs, which run all the blocks that fit side by side.
#pragma once
#pragma GCC system_header
#include "base.h"

namespace __cuport {

__CUPORT_WRAPPER u64 nanoseconds() {
    u64 time;
    asm volatile("/*native*/ mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

// Called by one thread of each block. The last to arrive starts the next round.
__CUPORT_FUNCTION bool meet_blocks() {
    // The runtime knows a kernel that waits by this name.
    static struct {
        unsigned arrivals, round, is_broken;
    } __cuport_grid_barrier;
    volatile auto &state = __cuport_grid_barrier;
    const unsigned last = gridDim.x * gridDim.y * gridDim.z - 1, round = state.round;
    __threadfence<>();
    if (__cuport_atomic_inc_u32(&__cuport_grid_barrier.arrivals, last) == last) {
        __threadfence<>();
        state.round = round + 1;
    }
    // A block that did not fit would be waited for without end.
    const u64 deadline = nanoseconds<>() + 60000000000ull;
    while (state.round == round) {
        if (state.is_broken || nanoseconds<>() > deadline) {
            state.is_broken = 1;
            return false;
        }
    }
    __threadfence<>();
    return true;
}

__CUPORT_FUNCTION void sync_grid() {
    __syncthreads();
    bool is_stuck = __cuport_thread_rank() == 0 && !meet_blocks<>();
    if (__cuport_block_count(is_stuck)) {
        __cuport_fail("the grid has not met at `sync()` in a minute; launch no more blocks than "
                      "`cudaOccupancyMaxActiveBlocksPerMultiprocessor` allows");
    }
}

} // namespace __cuport
