#include "factor.h"
#include "series.h"

__device__ int term(int n) { return FACTOR * n; }
