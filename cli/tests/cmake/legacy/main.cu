#include <stdio.h>

#include "series.h"

__global__ void show() { printf("%d\n", term(7)); }

int main() {
    show<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
