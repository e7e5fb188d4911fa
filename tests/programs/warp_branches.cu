// Warp functions in both arms of a branch, with masks that keep the arms apart.
#include <cooperative_groups.h>

#include "check.h"

__device__ int sum_of_16(unsigned mask, int value) {
    for (int apart = 8; apart > 0; apart /= 2) value += __shfl_xor_sync(mask, value, apart);
    return value;
}

__global__ void halves(int *out) {
    int t = threadIdx.x;
    auto eight = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
    int value = t % 32 < 16 ? sum_of_16(0xffff, t) : -sum_of_16(0xffff0000, t);
    if (t & 8) value += 1000 * eight.shfl(t, 0);
    else value += 1000 * eight.shfl(t, 7);
    if (t >= 32) value += __popc(__ballot_sync(~0u, t % 2));
    else value += __any_sync(~0u, t == 5);
    out[t] = value;
}

int main() {
    int *out = upload(std::vector<int>(64));
    halves<<<1, 64>>>(out);
    auto got = download(out, 64);
    for (int t = 0; t < 64; t++) {
        int sum = 16 * (t & ~15) + 120, neighbour = t & 8 ? t & ~7 : t | 7;
        EXPECT(got[t] == (t & 16 ? -sum : sum) + 1000 * neighbour + (t >= 32 ? 16 : 1));
    }
    return verdict();
}
