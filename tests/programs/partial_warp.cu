// Shuffles among halves in blocks that end in part of a warp.
#include "check.h"
#include <cuda_fp16.h>

// Each thread ends with the sums of its eight columns over its group of eight threads.
__global__ void column_sums(const __half *in, __half *out) {
    float row[8];
    unsigned present = __activemask();
#pragma unroll
    for (int i = 0; i < 8; i++) row[i] = in[threadIdx.x * 8 + i];
#pragma unroll
    for (int apart = 1; apart < 8; apart *= 2) {
#pragma unroll
        for (int i = 0; i < 8; i++) row[i] += __shfl_xor_sync(present, row[i], apart);
    }
#pragma unroll
    for (int i = 0; i < 8; i++) out[threadIdx.x * 8 + i] = row[i];
}

int main() {
    std::vector<__half> values(64 * 8);
    for (int i = 0; i < 64 * 8; i++) values[i] = float(i * i % 23);
    __half *in = upload(values);
    for (int threads : {8, 32, 40, 64}) {
        __half *out = upload(std::vector<__half>(threads * 8));
        column_sums<<<1, threads>>>(in, out);
        auto got = download(out, threads * 8);
        for (int i = 0; i < threads * 8; i++) {
            float sum = 0;
            for (int row = 0; row < 8; row++) sum += float(values[i / 64 * 64 + row * 8 + i % 8]);
            EXPECT(float(got[i]) == sum);
        }
    }
    return verdict();
}
