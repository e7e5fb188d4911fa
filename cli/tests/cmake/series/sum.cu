#include "series.h"

static __device__ int total;

static __global__ void add(const int *terms) { atomicAdd(&total, terms[threadIdx.x]); }

int sum(const int *terms, int count) {
    int result = 0;
    cudaMemcpyToSymbol(total, &result, sizeof result);
    add<<<1, count>>>(terms);
    cudaMemcpyFromSymbol(&result, total, sizeof result);
    return result;
}
