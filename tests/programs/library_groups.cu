// Cooperative groups: the grid's numbers, blocks, tiles and partitions.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "check.h"

namespace cg = cooperative_groups;

struct Sample {
    short tag;
    double value;
};

// A reduction through memory, which works for a group of any kind.
__device__ int sum_in(cg::thread_group group, int *scratch, int value) {
    int rank = group.thread_rank();
    for (int step = group.size() / 2; step > 0; step /= 2) {
        scratch[rank] = value;
        group.sync();
        if (rank < step) value += scratch[rank + step];
        group.sync();
    }
    return rank == 0 ? value : -1;
}

// Each row is the device's value and the host's, for the thread `t` of the block `b`.
#define ROWS(X)                                                                                   \
    X(cg::this_grid().thread_rank() + 1000 * cg::this_grid().size(), 64 * b + t + 128000)         \
    X(block.size() + block.group_index().x + block.thread_index().y, 64 + b + t / 16)             \
    X(tile.thread_rank() + 10 * tile.meta_group_rank() + 100 * tile.meta_group_size(),            \
      t % 8 + t / 8 * 10 + 800)                                                                   \
    X(cg::tiled_partition<4>(tile).meta_group_rank(), t / 4 % 2)                                  \
    X(tile.shfl(t, 2), t / 8 * 8 + 2)                                                             \
    X(tile.shfl_down(t, 6), t % 8 < 2 ? t + 6 : t)                                                \
    X(tile.shfl_xor(Sample{short(t), t * 2.0}, 1).value, 2 * (t ^ 1))                             \
    X(tile.ballot(t % 16 < 3), t % 16 < 8 ? 7 : 0)                                                \
    X(tile.any(t == 9) + 2 * tile.all(t > 3), (t / 8 == 1) + 2 * (t > 7))                         \
    X(tile.match_any(t / 2), 3 << t % 8 / 2 * 2)                                                  \
    X(cg::reduce(tile, t, cg::plus<int>()), t / 8 * 64 + 28)                                      \
    X(cg::reduce(warp, float(t), cg::greater<float>()), t | 31)                                   \
    X(cg::inclusive_scan(tile, 2) + 100 * cg::exclusive_scan(warp, 1),                            \
      2 * (t % 8 + 1) + 100 * (t % 32))                                                           \
    X(thirds.size() + 100 * thirds.thread_rank(), (t % 32 % 3 == 2 ? 10 : 11) + t % 32 / 3 * 100) \
    X(thirds.shfl(t, 1), t / 32 * 32 + t % 32 % 3 + 3)                                            \
    X(thirds.shfl_up(t, 2), t % 32 < 6 ? t : t - 6)                                               \
    X(thirds.ballot(t % 32 < 9), 7)                                                               \
    X(cg::reduce(thirds, t, cg::less<int>()), t / 32 * 32 + t % 32 % 3)                           \
    X(cg::binary_partition(tile, t % 8 < 3).size(), t % 8 < 3 ? 3 : 5)                            \
    X(sum_in(block, scratch, t), t ? -1 : 2016)                                                   \
    X(sum_in(cg::tiled_partition(block, 16), scratch + t / 16 * 16, 1), t % 16 ? -1 : 16)         \
    X(copied[63 - t], 63 - t)

#define COUNT(on_device, on_host) +1
const int rows = 0 ROWS(COUNT);

__global__ void groups(const int *in, int *out, int *tickets) {
    __shared__ int scratch[64], copied[64];
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
    auto warp = cg::tiled_partition<32>(block);
    int t = block.thread_rank();
    cg::coalesced_group thirds = cg::labeled_partition(warp, t % 32 % 3);
    cg::memcpy_async(block, copied, in, sizeof copied);
    cg::wait(block);
    out += (blockIdx.x * 64 + t) * rows;
#define STORE(on_device, on_host) *out++ = on_device;
    ROWS(STORE)

    // The lanes that happen to be together draw their tickets with one atomic.
    if (t % 4 == 1) {
        cg::coalesced_group active = cg::coalesced_threads();
        int first = active.thread_rank() == 0 ? atomicAdd(&tickets[32], int(active.size())) : 0;
        tickets[active.shfl(first, 0) + active.thread_rank()] += 1;
    }
}

int main() {
    int *out = upload(std::vector<int>(128 * rows)), *tickets = upload(std::vector<int>(33));
    groups<<<2, dim3(16, 4)>>>(upload(ramp<int>(64)), out, tickets);
    std::vector<int> got = download(out, 128 * rows);
    for (int i = 0, at = 0; i < 128; i++) {
        int b = i / 64, t = i % 64;
#define CHECK(on_device, on_host)                  \
    if (got[at++] != (on_host) && failures++ < 10) \
        printf("%s gave %d in thread %d\n", #on_device, got[at - 1], t);
        ROWS(CHECK)
    }
    EXPECT(download(tickets, 32) == std::vector<int>(32, 1));
    return verdict();
}
