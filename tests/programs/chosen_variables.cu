// Threads that change different variables of their own, through pointers and in loops of other lengths.
#include "check.h"

__host__ __device__ void fold(double *into, double *from) {
    int whole = int(*from * 0.125);
    double rest = *from - 8.0 * whole;
    double product = *into * rest + whole + 3;
    *into = product - 4096.0 * int(product / 4096);
}

__host__ __device__ double by_calls(long steps) {
    double result = 5, base = 77;
    while (steps > 1) {
        if (steps % 2 == 0) {
            fold(&base, &base);
            steps /= 2;
        } else {
            fold(&result, &base);
            steps--;
        }
    }
    fold(&result, &base);
    return result;
}

__host__ __device__ double by_choice(long steps) {
    double result = 5, base = 77;
    while (steps > 1) {
        fold(steps % 2 == 0 ? &base : &result, &base);
        steps = steps % 2 == 0 ? steps / 2 : steps - 1;
    }
    fold(&result, &base);
    return result;
}

__global__ void calls(double *out) { out[threadIdx.x] = by_calls(4 * threadIdx.x); }
__global__ void choice(double *out) { out[threadIdx.x] = by_choice(4 * threadIdx.x); }

int main() {
    double *out, got[2][64];
    cudaMalloc(&out, sizeof got);
    calls<<<1, 64>>>(out);
    choice<<<1, 64>>>(out + 64);
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    int wrong[2] = {};
    for (int t = 0; t < 64; t++) {
        wrong[0] += got[0][t] != by_calls(4 * t);
        wrong[1] += got[1][t] != by_choice(4 * t);
    }
    EXPECT(wrong[0] == 0);
    EXPECT(wrong[1] == 0);
    return verdict();
}
