// Many unrolled warp functions, whose results live on across barriers.
#include "check.h"

constexpr int ROWS = 16, WARPS = 4;

// Each group of four lanes has ROWS rows, and sums them over its lanes and over the warps.
__global__ void sum_rows(const float *in, float *out, int filled) {
    extern __shared__ float staged[];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    float sums[ROWS] = {};
    for (int part = warp; part < filled; part += WARPS) {
#pragma unroll
        for (int i = 0; i < ROWS; i++) sums[i] += in[(part * ROWS + i) * 32 + lane];
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
#pragma unroll
        for (int apart = 2; apart > 0; apart /= 2) sums[i] += __shfl_xor_sync(~0u, sums[i], apart);
    }
    __syncthreads();
#pragma unroll
    for (int half = WARPS / 2; half > 0; half /= 2) {
        if (warp >= half && warp < 2 * half) {
            volatile float *own = staged + (warp - half) * ROWS * 8;
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                if (lane % 4 == 0) own[i * 8 + lane / 4] = sums[i];
        }
        __syncthreads();
        if (warp < half) {
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                if (lane % 4 == 0) sums[i] += staged[(warp * ROWS + i) * 8 + lane / 4];
        }
        __syncthreads();
    }
    if (warp == 0) {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            if (lane % 4 == 0) out[i * 8 + lane / 4] = sums[i];
    }
}

int main() {
    const int parts = 2, rows = ROWS * 8;
    float *in = upload(ramp<float>(parts * rows * 4)), *out = upload(std::vector<float>(rows));
    sum_rows<<<1, 32 * WARPS, WARPS / 2 * rows * sizeof(float)>>>(in, out, parts);
    auto got = download(out, rows);
    for (int row = 0; row < rows; row++) EXPECT(got[row] == 2 * (16 * row + 6) + 16 * rows);
    return verdict();
}
