#pragma once

// Writes the first terms of the series to device memory.
void fill(int *terms, int count);
// Adds up numbers in device memory.
int sum(const int *terms, int count);

#ifdef __CUDACC__
__device__ int term(int n);
#endif
