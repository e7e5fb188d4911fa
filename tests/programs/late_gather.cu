// One thread sums what the warps have stored, and nothing keeps the next round from overwriting that.
// racy: the loop lacks a barrier, which cuport adds.
#include "check.h"

const int WARPS = 8, ROUNDS = 6;

__global__ void sum(int *totals, int warps) {
    __shared__ int parts[WARPS];
    for (int round = 0; round < ROUNDS; round++) {
        if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = round + threadIdx.x;
        __syncthreads();
        if (threadIdx.x == blockDim.x - 1) {
            int total = 0;
            for (int warp = 0; warp < warps; warp++) total += parts[warp];
            totals[round] = total;
        }
    }
}

int main() {
    int *totals = upload(ramp<int>(ROUNDS));
    sum<<<1, 32 * WARPS>>>(totals, WARPS);
    auto got = download(totals, ROUNDS);
    for (int round = 0; round < ROUNDS; round++) EXPECT(got[round] == WARPS * round + 32 * 28);
    return verdict();
}
