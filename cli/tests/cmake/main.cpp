#include <cuda.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

#include "series.h"

int main() {
    int *terms;
    if (cuInit(0) != CUDA_SUCCESS || cudaMalloc(&terms, 10 * sizeof *terms) != cudaSuccess) return 1;
    nvtxRangePushA("series");
    fill(terms, 10);
    printf("%s: %d\n", LABEL, sum(terms, 10));
    nvtxRangePop();
    return cudaFree(terms);
}
