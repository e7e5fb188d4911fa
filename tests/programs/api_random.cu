// Starting the device and building kernels leave the program's random numbers as they are.
#include <cstdlib>

#include "check.h"

__global__ void add(const int *in, int *out) { out[threadIdx.x] += in[threadIdx.x]; }

int main() {
    int expected[3], *values;
    srand(123);
    for (int &number : expected) number = rand();

    srand(123);
    EXPECT(rand() == expected[0]);
    OK(cudaMalloc(&values, 8 * sizeof(int)));
    OK(cudaMemset(values, 0, 8 * sizeof(int)));
    EXPECT(rand() == expected[1]);
    add<<<1, 4>>>(values, values + 4);
    OK(cudaDeviceSynchronize());
    EXPECT(rand() == expected[2]);
    return verdict();
}
