#include "series.h"

__global__ void write_terms(int *terms) { terms[threadIdx.x] = term(threadIdx.x); }

void fill(int *terms, int count) { write_terms<<<1, count>>>(terms); }
