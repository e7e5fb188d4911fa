// Shuffles, votes, matches and reductions, with widths, masks and every size of value.
#include "check.h"

typedef unsigned long long u64;

// The lanes of the warp for which a condition on the lane `l` holds.
#define LANES(condition) lanes([&](int l) { return condition; })
template <class Condition> unsigned lanes(Condition holds) {
    unsigned mask = 0;
    for (int l = 0; l < 32; l++) mask |= unsigned(holds(l)) << l;
    return mask;
}

// Each row is the device's value and the host's, for the thread `t` with the lane `lane`.
#define ROWS(X)                                                                  \
    X(__shfl_sync(~0u, t, 37), t - lane + 5)                                     \
    X(__shfl_sync(~0u, t, -1, 8), t | 7)                                         \
    X(__shfl_up_sync(~0u, t, 3, 16), lane % 16 >= 3 ? t - 3 : t)                 \
    X(__shfl_down_sync(~0u, t, 3, 4), lane % 4 == 0 ? t + 3 : t)                 \
    X(__shfl_xor_sync(~0u, t, 8, 8), lane & 8 ? t - 8 : t)                       \
    X(__shfl_xor_sync(~0u, t + 0.5f, 5) * 2, 2 * (t ^ 5) + 1)                    \
    X(__shfl_down_sync(~0u, t * 1e10, 1), (lane < 31 ? t + 1 : t) * 1e10)        \
    X(__shfl_up_sync(~0u, u64(t) << 40 | 7, 1), u64(lane ? t - 1 : t) << 40 | 7) \
    X(__ballot_sync(side, lane % 3 == 0), LANES(l % 3 == 0) & side)              \
    X(__any_sync(side, lane == 2), lane < 12)                                    \
    X(__all_sync(side, lane > 5), lane >= 12)                                    \
    X(__uni_sync(side, lane > 20), lane < 12)                                    \
    X(__match_any_sync(side, lane % 5), LANES(l % 5 == lane % 5) & side)         \
    X(__match_any_sync(~0u, u64(lane / 4) << 32), LANES(l / 4 == lane / 4))      \
    X(matched(side, lane < 12 ? 1.5 : lane), lane < 12 ? u64(side) + 1 : 0)      \
    X(__reduce_add_sync(~0u, lane), 496)                                         \
    X(__reduce_add_sync(side, lane), lane < 12 ? 66 : 430)                       \
    X(__reduce_min_sync(side, -lane) + 40, lane < 12 ? 29 : 9)                   \
    X(__reduce_xor_sync(side, 1u << lane), side)                                 \
    X(__syncthreads_count(t % 4 == 0), 16)                                       \
    X(__syncthreads_and(t < 63) + 2 * __syncthreads_or(t == 63), 2)              \
    X(through_memory(t), t ^ 1)                                                  \
    X(lane % 2 ? __shfl_sync(0xaaaaaaaa, t, 3) : 0, lane % 2 ? t - lane + 3 : 0) \
    OLD_ROWS(X)
#ifdef __CUPORT__
#define OLD_ROWS(X)                \
    X(__shfl_down(t, 1, 2), t | 1) \
    X(__ballot(lane < 4), 15)      \
    X(__any(lane == 9) + __all(lane), 1)
#else
#define OLD_ROWS(X)
#endif

__device__ u64 matched(unsigned mask, double value) {
    int agree;
    u64 lanes = __match_all_sync(mask, value, &agree);
    return lanes + (agree != 0);
}

__device__ int through_memory(int t) {
    __shared__ int posted[64];
    posted[t] = t;
    __syncwarp();
    return posted[t ^ 1];
}

#define COUNT(on_device, on_host) +1
const int rows = 0 ROWS(COUNT);

__global__ void collectives(u64 *out) {
    int t = threadIdx.y * 16 + threadIdx.x, lane = t % warpSize;
    unsigned side = lane < 12 ? 0xfff : ~0xfffu;
    out += t * rows;
#define STORE(on_device, on_host) *out++ = on_device;
    ROWS(STORE)
}

int main() {
    u64 *out = upload(std::vector<u64>(64 * rows));
    collectives<<<1, dim3(16, 4)>>>(out);
    std::vector<u64> got = download(out, 64 * rows);
    for (int t = 0, at = 0; t < 64; t++) {
        int lane = t % 32;
        unsigned side = lane < 12 ? 0xfff : ~0xfffu;
#define CHECK(on_device, on_host)                     \
    if (got[at++] != u64(on_host) && failures++ < 10) \
        printf("%s gave %llu in thread %d\n", #on_device, got[at - 1], t);
        ROWS(CHECK)
    }
    return verdict();
}
