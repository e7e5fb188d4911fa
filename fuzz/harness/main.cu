// Runs each kernel from the one that the argument names, and prints a digest of its memory.
// nvcc and cuport build it as it is. g++ builds it with host.h.
#include <cstdio>
#include <cstdlib>
#include <cstring>

typedef unsigned long long Word;
struct Memory { Word out[128]; int far[128 * 4], board[128]; unsigned total[4]; };

__constant__ short table[8] = {3, -1, 400, 0, 77, -32768, 9, 2};
__device__ inline int bump(int &x, int by) { return x = (unsigned)x * 3 + by; }
__device__ inline int whole(double x) { return x > -1e9 && x < 1e9 ? (int)x : 7; }
__device__ inline long long bits(double x) { return x == x ? __double_as_longlong(x) : 1; }
__device__ inline bool has(unsigned mask, int lane) { return mask >> lane & 1; }
__device__ inline int among(unsigned mask, unsigned wanted, int lane) { return has(mask, wanted % 32) ? wanted % 32 : lane; }

#define NUMBERS                                                                                      \
    int block = blockIdx.x, lane = t % 32, warp = t / 32, v4 = t * 149, fuel = 40;                   \
    signed char v0 = t * 5; unsigned char v1 = t * 38; short v2 = t * 775; unsigned short v3 = t * 1120; \
    unsigned v5 = t * 186, m0 = ~0u; long long v6 = t * -223; Word v7 = t * 260, hash = 0;           \
    bool v8 = t % 5; float x = t * 0.3f; double y = 1.0 / (t - 7.5);
#define PASSED int t, int n, int *near, int *far, int *tile, int *lanes, int *board, unsigned *total
#define ARGUMENTS t, n, near, far, tile, lanes, board, total
#define RESULT                                                                                       \
    hash = ((((hash * 31 + v0 + v1) * 31 + v2 + v3) * 31 + v4 + v5) * 31 + v6 + v7 + v8) * 31;       \
    hash = hash + bits(x) + bits(y) + r.bits + r.negative + r.whole + *p + q[1] + own[2] + near[3];

// DIALECT
// KERNELS

const struct { void (*run)(PARAMETERS); dim3 block; } kernels[] = {
// TABLE
};

int main(int, char **arguments) {
    static Memory memory;
    for (size_t at = atoi(arguments[1]); at < sizeof kernels / sizeof *kernels; at++) {
        memset(&memory, 3, sizeof memory);
#ifdef __CUDACC__
        Memory *copy;
        cudaMalloc(&copy, sizeof memory);
        cudaMemcpy(copy, &memory, sizeof memory, cudaMemcpyHostToDevice);
        kernels[at].run<<<2, kernels[at].block>>>(PARTS(copy), 3);
        if (cudaGetLastError() || cudaMemcpy(&memory, copy, sizeof memory, cudaMemcpyDeviceToHost)) return 1;
        cudaFree(copy);
#else
        host::launch(2, kernels[at].block, [&] { kernels[at].run(PARTS((&memory)), 3); });
#endif
        Word digest = 0;
        for (size_t i = 0; i < sizeof memory; i++) digest = (digest ^ ((unsigned char *)&memory)[i]) * 0x100000001b3;
        printf("%zu %llx\n", at, digest);
        fflush(stdout);
    }
}
