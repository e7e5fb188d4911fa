// A block whose threads together have more local memory than a host thread has stack.
#include "check.h"

constexpr int WORDS = 48 << 10, THREADS = 64;

__global__ void remember(int *out, int step) {
    int table[WORDS];
    for (int at = 0; at < WORDS; at += step) table[at] = at + threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = table[out[threadIdx.x] * step];
}

int main() {
    int *out = upload(ramp<int>(THREADS));
    remember<<<1, THREADS>>>(out, 700);
    auto got = download(out, THREADS);
    for (int t = 0; t < THREADS; t++) EXPECT(got[t] == 701 * t);
    return verdict();
}
