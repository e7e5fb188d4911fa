// Runs kernels on the inputs that main.rs also makes, and writes the bytes of their outputs.
#pragma once
#include <stdio.h>

#define THREADS 64
#define COUNT 128
// Each thread has this many outputs of each type.
#define SLOTS 32

typedef void (*Kernel)(const int *, const float *, int *, float *, int);

static int run(const Kernel *kernels, int count) {
    static int ints[COUNT], out[2][COUNT * SLOTS];
    static float floats[COUNT];
    for (unsigned i = 0; i < COUNT; i++) {
        ints[i] = (int)((i + 1) * 2654435761u) >> (i % 29);
        floats[i] = (ints[i] % 4001) / 7.0f;
    }
    char *memory;
    cudaMalloc(&memory, sizeof ints + sizeof floats + sizeof out);
    int *a = (int *)memory, *c = a + 2 * COUNT;
    float *b = (float *)a + COUNT, *d = (float *)c + COUNT * SLOTS;
    cudaMemcpy(a, ints, sizeof ints, cudaMemcpyHostToDevice);
    cudaMemcpy(b, floats, sizeof floats, cudaMemcpyHostToDevice);
    for (int k = 0; k < count; k++) {
        cudaMemset(c, 0, sizeof out);
        kernels[k]<<<COUNT / THREADS, THREADS, 2 * THREADS * sizeof(int)>>>(a, b, c, d, COUNT);
        if (cudaMemcpy(out, c, sizeof out, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
        fwrite(out, 1, sizeof out, stdout);
    }
    return 0;
}

#define MAIN(...)                                           \
    int main() {                                            \
        Kernel kernels[] = {__VA_ARGS__};                   \
        return run(kernels, sizeof kernels / sizeof(Kernel)); \
    }
